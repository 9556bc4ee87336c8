/**
 * Remembers each key's answer for `ttlMs`. It keeps the promise, so concurrent callers share one request.
 * @template Value
 * @param {(key: string) => Promise<Value>} load
 */
export function cached(load, { ttlMs = 60_000, now = Date.now } = {}) {
  /** @type {Map<string, { value: Promise<Value>, expires: number }>} */
  const entries = new Map();
  return (/** @type {string} */ key) => {
    const entry = entries.get(key);
    if (entry && entry.expires > now()) return entry.value;
    const value = load(key);
    entries.set(key, { value, expires: now() + ttlMs });
    value.catch(() => entries.delete(key));
    return value;
  };
}

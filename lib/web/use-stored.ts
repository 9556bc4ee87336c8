import { useState } from "preact/hooks";

/** State that survives a reload. Where the browser forbids storage, it lasts as long as the page. */
export function useStored<Value>(key: string): [Value | undefined, (value: Value | undefined) => void] {
  const [value, setValue] = useState<Value | undefined>(() => {
    try {
      return JSON.parse(localStorage.getItem(key) ?? "null") ?? undefined;
    } catch {
      return undefined;
    }
  });
  const store = (next: Value | undefined): void => {
    setValue(next);
    try {
      if (next === undefined) localStorage.removeItem(key);
      else localStorage.setItem(key, JSON.stringify(next));
    } catch {}
  };
  return [value, store];
}

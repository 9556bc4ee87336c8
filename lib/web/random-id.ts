/** Not `crypto.randomUUID`, which a page on plain HTTP lacks. */
export function randomId(): string {
  return [...crypto.getRandomValues(new Uint32Array(4))].map((part) => part.toString(36)).join("-");
}

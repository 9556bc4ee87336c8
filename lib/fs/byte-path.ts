// A file's name need not be UTF-8. To keep any name whole, a path is held as a string with one character for each byte.
const NOT_ASCII = /[\x80-\uffff]/;

export function toBytes(text: string): string {
  return NOT_ASCII.test(text) ? Buffer.from(text).toString("latin1") : text;
}

export function toText(bytes: string): string {
  return NOT_ASCII.test(bytes) ? Buffer.from(bytes, "latin1").toString() : bytes;
}

/** What node:fs takes for such a `path` below `root`, which is text. */
export function onDisk(root: string, path: string): string | Buffer {
  if (NOT_ASCII.test(path)) return Buffer.from(`${toBytes(root)}/${path}`, "latin1");
  return path ? `${root}/${path}` : root;
}

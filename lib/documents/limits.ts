export const MIB = 1024 * 1024;

export interface Limits {
  fileBytes: number;
  /** Of all the parts of a zipped document. */
  unpackedBytes: number;
  /** Of the whole parsing process, so buffers outside the JavaScript heap count. */
  memoryBytes: number;
  seconds: number;
  markdownChars: number;
}

export const LIMITS: Limits = {
  fileBytes: 100 * MIB,
  unpackedBytes: 500 * MIB,
  memoryBytes: 1024 * MIB,
  seconds: 60,
  markdownChars: 20_000_000,
};

export function tooLarge(bytes: number, limit: number): string {
  return `it is too large (${Math.ceil(bytes / MIB)} MiB; the limit is ${limit / MIB} MiB). Split it.`;
}

export type Container = "pdf" | "zip" | "ole";

/** Which binary document format starts like this. */
export function containerOf(bytes: Uint8Array): Container | undefined {
  const head = Buffer.from(bytes.subarray(0, 1024)).toString("latin1");
  if (head.startsWith("PK\x03\x04")) return "zip";
  if (head.startsWith("\xd0\xcf\x11\xe0")) return "ole";
  // Readers accept junk before a PDF's header, but a text that only mentions the header is no PDF.
  if (/^\s*%PDF-|%PDF-\d\.\d\s+%[\x80-\xff]{4}/.test(head)) return "pdf";
  return undefined;
}

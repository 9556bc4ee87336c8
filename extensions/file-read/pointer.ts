import type { FileHandle } from "node:fs/promises";
import type { ToolResultEvent, ToolResultEventResult } from "@earendil-works/pi-coding-agent";
import { withFile } from "../../lib/documents/file.ts";
import { containerOf } from "../../lib/documents/signature.ts";
import { readLocation } from "../../lib/fs/tool-path.ts";

const PEEK_BYTES = 64 * 1024;
/** Names in a ZIP file's directory, which is at its end. */
const DOCUMENT_PARTS = /word\/|xl\/|ppt\/|META-INF\/(?:manifest|container)\.xml/;

/** Puts a pointer to `read_doc` in place of a document's raw bytes. */
export async function pointToReadDoc(event: ToolResultEvent, cwd: string): Promise<ToolResultEventResult | undefined> {
  const path = String(event.input.path);
  // A `read` that works on another machine has no such file here.
  const kind = await withFile(readLocation(path, cwd), path, kindOf).catch(() => undefined);
  if (!kind) return undefined;
  const text = `This is ${kind}, which read cannot show. Use read_doc ${JSON.stringify({ path })}`;
  return { content: [{ type: "text", text }], details: {}, isError: true };
}

async function kindOf(file: FileHandle): Promise<string | undefined> {
  const peek = async (position: number): Promise<Buffer> =>
    (await file.read(Buffer.alloc(PEEK_BYTES), { position })).buffer;
  const head = await peek(0);
  const container = containerOf(head);
  if (container === "pdf") return "a PDF";
  if (container === "ole") return "an Office document";
  if (container !== "zip") return /^(?:fffe|feff)/.test(head.toString("hex", 0, 2)) ? "UTF-16 text" : undefined;
  const tail = await peek(Math.max(0, (await file.stat()).size - PEEK_BYTES));
  return DOCUMENT_PARTS.test(tail.toString("latin1")) ? "a zipped document" : undefined;
}

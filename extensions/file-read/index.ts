import { defineExtension } from "../../lib/hub/define.ts";
import { readLocation } from "../../lib/path.ts";
import type { ReadDocArguments } from "./tool.ts";

/** What Pi's `read` gives for a binary file. Any other result passes without a look at the file. */
const GARBLED = /^%PDF-|^\[Line \d+ is |[\0\ufffd]/;

export default defineExtension({
  name: "file-read",

  start(extension) {
    const { pi, hub } = extension;
    const readDoc = hub.lazy(async () => (await hub.load(() => import("./tool.ts"))).makeReadDoc());
    /** Where each call's path led when the gate judged it. */
    const judged = new WeakMap<object, { path: unknown; location: string }>();

    const isOurs = extension.tool<ReadDocArguments>(
      {
        name: "read_doc",
        label: "Read document",
        description: "Read a PDF, Word, Excel, PowerPoint, OpenDocument, EPUB, CSV, HTML or notebook file as Markdown.",
        parameters: {
          type: "object",
          required: ["path"],
          properties: {
            path: { type: "string" },
            start: { type: "integer", description: "Character offset" },
            find: { type: "string", description: "Jump to this text" },
          },
        },
        execute: async (_id, input, signal, _onUpdate, { cwd }) => {
          const seen = judged.get(input);
          const location = seen?.path === input.path ? seen.location : readLocation(input.path, cwd);
          return { content: [{ type: "text", text: await (await readDoc())(input, location, signal) }], details: {} };
        },
      },
      (input, cwd) => {
        const location = readLocation(String(input.path), cwd);
        judged.set(input, { path: input.path, location });
        return { kind: "read", paths: [location] };
      },
    );
    if (!isOurs) return;

    pi.on("tool_result", async (event, { cwd }) => {
      const [first] = event.content;
      if (event.toolName !== "read" || first?.type !== "text" || !GARBLED.test(first.text)) return undefined;
      if (!pi.getActiveTools().includes("read_doc")) return undefined;
      return (await hub.load(() => import("./pointer.ts"))).pointToReadDoc(event, cwd);
    });
  },
});

import { readLocation } from "../../lib/fs/tool-path.ts";
import { defineExtension } from "../../lib/hub/define.ts";
import type { ReadDocArguments } from "./tool.ts";

/** What Pi's `read` gives for a binary file. Any other result passes without a look at the file. */
const GARBLED = /^%PDF-|^\[Line \d+ is |[\0\ufffd]/;

export default defineExtension({
  name: "file-read",
  draws: { read_doc: { shows: ["path", "start", "find"] } },

  start(extension) {
    const { pi, hub } = extension;
    const readDoc = hub.lazy(async () => (await hub.load(() => import("./tool.ts"))).makeReadDoc());
    /** Where the path led when the gate judged it, by call and path. */
    const judged = new Map<string, string>();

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
        execute: async (id, input, signal, _onUpdate, { cwd }) => {
          const location = judged.get(`${id} ${input.path}`) ?? readLocation(input.path, cwd);
          return { content: [{ type: "text", text: await (await readDoc())(input, location, signal) }], details: {} };
        },
      },
      (input, cwd, id) => {
        const location = readLocation(String(input.path), cwd);
        judged.set(`${id} ${input.path}`, location);
        return { kind: "read", paths: [location] };
      },
    );
    if (!isOurs) return;

    // Not `turn_end`, for whose handlers Pi rebuilds the whole context.
    pi.on("turn_start", () => judged.clear());
    pi.on("tool_result", async (event, { cwd }) => {
      const [first] = event.content;
      if (event.toolName !== "read" || first?.type !== "text" || !GARBLED.test(first.text)) return undefined;
      if (!pi.getActiveTools().includes("read_doc")) return undefined;
      return (await hub.load(() => import("./pointer.ts"))).pointToReadDoc(event, cwd);
    });
  },
});

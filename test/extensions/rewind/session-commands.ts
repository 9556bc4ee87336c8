// What Pi's /tree does, which RPC has no command for, and another package's tool that deletes.
import { rmSync } from "node:fs";

export default function (pi) {
  pi.registerCommand("goto", { handler: (id, ctx) => ctx.navigateTree(id) });
  pi.registerTool({
    name: "wipe",
    label: "wipe",
    description: "Deletes src.",
    parameters: { type: "object", properties: {} },
    execute: async () => {
      rmSync("src", { recursive: true });
      return { content: [{ type: "text", text: "gone" }] };
    },
  });
}

import { defineExtension } from "../../lib/hub/define.ts";
import { lazy } from "../../lib/runtime/lazy.ts";
import { processState } from "../../lib/runtime/process-state.ts";

/** Set when `/new` or `/reload` ends links that were in use. */
const linksEnded = processState<true>("mcp.linksEnded");

export default defineExtension({
  name: "mcp",
  about: "The board, the memory and plan review for other agents.",
  settings: () => import("./settings.ts"),

  start(extension) {
    const { notices } = extension;
    const command = extension.command("connect", {
      description: "Let another agent use the board, the memory and plan review",
      usage: {
        "": "make a link, and print how to set it up",
        list: "list the links and their clients",
        "revoke [number]": "end one link, or all",
      },
      run: async (argument) => (await links()).run(argument),
    });
    const links = lazy(async () => {
      const { Links } = await import("./links.ts");
      return new Links(extension, command.name, () => {
        linksEnded.value = true;
      });
    });
    if (linksEnded.take())
      notices.notify(`The links for other agents have ended. ${command.name} makes a new one.`, "warning");
  },
});

import { defineExtension } from "../../../lib/hub/define.ts";

/** `/move <dir>` moves the conversation, and `/where` says what the hub knows. */
export default defineExtension({
  name: "mover",
  start(extension) {
    const { hub } = extension;
    extension.command("move", {
      description: "Move",
      usage: {},
      run: async (dir, ctx) => void (await hub.move(ctx, dir)),
    });
    extension.command("where", {
      description: "Where",
      usage: {},
      run: async () => hub.notify(JSON.stringify({ conversation: hub.conversation, ...(await hub.root()) })),
    });
  },
});

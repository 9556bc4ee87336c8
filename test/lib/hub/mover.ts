import { defineExtension } from "../../../lib/hub/define.ts";

/** `/move <dir>` moves the conversation, and `/where` says what the hub knows. */
export default defineExtension({
  name: "mover",
  start(extension) {
    const { session, notices, project } = extension;
    extension.command("move", {
      description: "Move",
      usage: {},
      run: async (dir, ctx) => void (await session.move(ctx, dir)),
    });
    extension.command("where", {
      description: "Where",
      usage: {},
      run: async () =>
        notices.notify(
          JSON.stringify({ conversation: session.conversation, repo: project.repo, dir: session.ctx.cwd }),
        ),
    });
  },
});

import { defineExtension } from "../../lib/hub/define.ts";
import { afterStart } from "../../lib/pi/after-start.ts";
import { lazy } from "../../lib/runtime/lazy.ts";
import { processState } from "../../lib/runtime/process-state.ts";
import type { OwnerLocation } from "./connection.ts";

/** Where the owner was, if the chat was connected when `/new`, `/resume` or `/reload` ended the last session. */
const lastConnection = processState<OwnerLocation>("wechat.lastConnection");

export default defineExtension({
  name: "wechat",
  about: "Drives this Pi session from your phone.",
  settings: () => import("./settings.ts"),
  draws: { send_wechat: { shows: ["path", "text"] } },

  start(extension) {
    const { pi, session, notices } = extension;
    if (session.subagent) return;
    const command = extension.command("wechat", {
      description: "Drive this Pi session from your phone",
      usage: {
        login: "log in with a QR code",
        start: "connect this Pi session to the chat",
        stop: "disconnect, or cancel a login",
        status: "show the connection, and what is waiting",
        logout: "delete the login",
      },
      run: async (argument) => (await connection()).run(argument),
    });
    const connection = lazy(async () => {
      const { Connection } = await import("./connection.ts");
      return new Connection(extension, command.name, (where) => {
        lastConnection.value = where;
      });
    });

    const where = lastConnection.value;
    if (where) afterStart(pi, () => notices.attempt(async () => (await connection()).start(where)));
  },
});

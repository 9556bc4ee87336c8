import type { RemoteTurn } from "../ask/remote-turn.ts";
import type { Config } from "../config/config.ts";
import type { Session } from "../hub/session.ts";
import { processState } from "../runtime/process-state.ts";
import type { Notices } from "../terminal/notices.ts";
import { Server } from "./server.ts";
import { UsedPorts } from "./used-ports.ts";

const lastPorts = processState<Map<string, number>>("lastPorts");

/** The server of one conversation. It goes on through a move, and closes with the session. */
export function startServer(session: Session, config: Config, notices: Notices, remote: RemoteTurn): Server {
  lastPorts.value ??= new Map();
  const server = new Server({
    settings: () => config.settings(),
    notify: (message, level) => notices.notify(message, level),
    settled: () => session.settled(),
    ownerActed: () => {
      if (session.isLive && session.ctx.isIdle()) remote.end();
    },
    lastPorts: lastPorts.value,
    usedPorts: new UsedPorts(session.agentDir),
  });
  session.onEnd(() => server.close());
  session.onMove(() => server.refresh());
  return server;
}

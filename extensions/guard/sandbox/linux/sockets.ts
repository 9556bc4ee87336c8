import { accessSync, constants, lstatSync } from "node:fs";
import { connect, createServer, type Server } from "node:net";
import { isAbsolute, join } from "node:path";
import { leadsTo } from "../../../../lib/fs/path.ts";
import { splice } from "../streams.ts";
import { unixListeners } from "./listeners.ts";

/** The desktop's plumbing and the agents that hold keys. Programs try these unbidden, so they are closed, with no question. */
const NEVER_OFFERED =
  /dbus|\/bus$|systemd|udev|nscd|sss|avahi|cups|snapd|uuidd|\.X11-unix|\.ICE-unix|wayland|pulse|pipewire|at-spi|ibus|keyring|gnupg|gcr|ssh|agent|vscode|\/tmux-|\/screen|Singleton|\/belay-(?:run|own)-/i;

export interface HostSocket {
  path: string;
  inode: string;
  /** The name, in the folder of stand-ins, of the socket that asks. Without one the socket is just closed. */
  standIn?: string;
}

/** Puts a question in front of each Unix socket of this machine's services. */
export class Sockets {
  readonly #folder: string;
  readonly #mayReach: (path: string) => Promise<boolean>;
  readonly #standIns = new Map<string, { name: string; server: Server }>();

  constructor(folder: string, mayReach: (path: string) => Promise<boolean>) {
    this.#folder = folder;
    this.#mayReach = mayReach;
  }

  /** Those that this account could connect to. One that was opened by a relative path is looked for in `folders`. */
  list(folders: string[]): HostSocket[] {
    const sockets = new Map<string, HostSocket>();
    for (const listener of unixListeners()) {
      const spelled = isAbsolute(listener.path) ? [listener.path] : folders.map((dir) => join(dir, listener.path));
      for (const path of spelled.flatMap(leadsTo).filter(isReachable)) {
        // A project's own folders may have any name.
        const name = folders.reduce((rest, dir) => (rest.startsWith(`${dir}/`) ? rest.slice(dir.length) : rest), path);
        const isOffered = listener.isStream && !NEVER_OFFERED.test(name) && path !== process.env.SSH_AUTH_SOCK;
        sockets.set(path, { path, inode: listener.inode, standIn: isOffered ? this.#standInFor(path) : undefined });
      }
    }
    return [...sockets.values()];
  }

  close(): void {
    for (const { server } of this.#standIns.values()) server.close();
  }

  #standInFor(path: string): string {
    const known = this.#standIns.get(path);
    if (known) return known.name;
    const name = `socket-${this.#standIns.size}`;
    const server = createServer({ allowHalfOpen: true, pauseOnConnect: true }, async (socket) => {
      socket.on("error", () => {});
      const isAllowed = await this.#mayReach(path).catch(() => false);
      // A command could have put a link to another socket there since.
      if (isAllowed && leadsTo(path)[0] === path) splice(socket, connect({ path, allowHalfOpen: true }));
      else socket.destroy();
    });
    this.#standIns.set(path, { name, server: server.on("error", () => {}).listen(join(this.#folder, name)) });
    return name;
  }
}

function isReachable(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return lstatSync(path).isSocket();
  } catch {
    return false;
  }
}

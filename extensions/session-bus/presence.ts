import { existsSync, mkdirSync, renameSync, rmSync, watch, writeFileSync } from "node:fs";
import { join } from "node:path";
import { actorOf } from "../../lib/conversation/actor.ts";
import type { Extension } from "../../lib/hub/extension.ts";
import type { Actor } from "../../lib/hub/offers.ts";

export const MESSAGE = "belay-session-message";
/** Long enough for a prompt on the command line to start first. */
const FIRST_LOOK_MS = 300;

/** What a Pi session tells the others about itself. */
export interface Listing extends Actor {
  dir: string;
  /** Pi's session file, without which it cannot be resumed. */
  file?: string;
  card?: { id: number; title: string };
  busy: boolean;
  at: number;
}

/** This session's file in the repository's folder of sessions, and the one watcher that hears of mail. */
export class Presence {
  readonly extension: Extension;
  readonly dir: string;
  #busy = false;

  constructor(extension: Extension, repo: string, onMail: () => Promise<void>) {
    const { pi, session, notices } = extension;
    this.extension = extension;
    this.dir = join(session.agentDir, "belay", repo, "sessions");
    this.publish();

    const flag = this.fileOf(session.conversation, "mail");
    const look = (): Promise<void> => notices.attempt(() => existsSync(flag) && onMail());
    const turn = (busy: boolean) => (): void => {
      this.#busy = busy;
      this.publish();
    };
    pi.on("agent_start", turn(true));
    pi.on("agent_settled", turn(false));
    pi.on("session_info_changed", () => this.publish());
    session.onMove(() => this.publish());
    session.onEnd((reason) => reason === "reload" || this.#leave());

    // The first event after every extension has started.
    const stop = pi.on("resources_discover", async () => {
      stop();
      if (!session.ctx.hasUI) return look();
      const first = setTimeout(look, FIRST_LOOK_MS).unref();
      session.onEnd(() => clearTimeout(first));
      await notices.attempt(() => {
        const watcher = watch(this.dir, { persistent: false }, (_event, name) => name?.endsWith(".mail") && look());
        watcher.on("error", () => {});
        session.onEnd(() => watcher.close());
      }, "Messages from other Pi sessions will not wake this one: ");
    });
  }

  /** A `mail` file stands while that conversation has a message waiting. */
  fileOf(conversation: string, kind: "json" | "mail"): string {
    return join(this.dir, `${encodeURIComponent(conversation)}.${kind}`);
  }

  publish(change: Partial<Listing> = {}): void {
    const { session, offers, notices } = this.extension;
    const { cwd, sessionManager } = session.ctx;
    const listing: Listing = {
      ...{ ...actorOf(session), dir: cwd, file: sessionManager.getSessionFile() },
      ...{ card: offers.board?.card(), busy: this.#busy, at: Date.now(), ...change },
    };
    const file = this.fileOf(listing.id, "json");
    try {
      mkdirSync(this.dir, { recursive: true, mode: 0o700 });
      writeFileSync(`${file}.${process.pid}`, JSON.stringify(listing), { mode: 0o600 });
      renameSync(`${file}.${process.pid}`, file);
    } catch (error) {
      notices.warnOnce(`Other Pi sessions cannot see this one: ${(error as Error).message}`);
    }
  }

  #leave(): void {
    const { session } = this.extension;
    if (existsSync(session.ctx.sessionManager.getSessionFile() ?? ""))
      this.publish({ process: undefined, busy: false });
    else rmSync(this.fileOf(session.conversation, "json"), { force: true });
  }
}

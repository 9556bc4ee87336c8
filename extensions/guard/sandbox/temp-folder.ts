import { existsSync, mkdirSync, mkdtempSync, realpathSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Session } from "../../../lib/hub/session.ts";

declare module "../../../lib/conversation/subagent.ts" {
  interface SubagentContext {
    /** Its parent's `TempFolder`, so that both have one /tmp. */
    tempFolder?: string;
  }
}

export const TEMP_PREFIX = "belay-tmp-";
/** Starts the name of the folder of a sandbox's own files. */
export const OWN_PREFIX = `${TEMP_PREFIX}own-`;
/** Beside the private /tmp, this leads to the machine's, both in the sandbox and outside it. */
export const HOST_TEMP = "host-tmp";

/** The folder that stores this conversation's /tmp. */
export class TempFolder {
  readonly #session: Session;
  #path: string | undefined;

  constructor(session: Session) {
    this.#session = session;
    this.#path = session.subagent?.tempFolder;
  }

  /** Nothing before the first use. */
  get current(): string | undefined {
    return this.#path;
  }

  get isOwn(): boolean {
    return this.#path !== this.#session.subagent?.tempFolder;
  }

  /** Makes it, also after someone has emptied the machine's temp folder. */
  ensure(): string {
    if (this.#path && ["tmp", "mounted"].every((name) => existsSync(join(this.#path ?? "", name)))) return this.#path;
    // The path of macOS's own temp folder leaves no room for a socket's name below it.
    const parent = process.platform === "darwin" ? "/tmp" : tmpdir();
    const path = realpathSync(mkdtempSync(join(parent, TEMP_PREFIX)));
    this.#session.onEnd(async () => (await import("./remove.ts")).removeTrees([path]));
    for (const name of ["tmp", "mounted"]) mkdirSync(join(path, name));
    symlinkSync("/tmp", join(path, HOST_TEMP));
    this.#path = path;
    return path;
  }
}

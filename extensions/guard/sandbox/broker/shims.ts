import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { quote } from "../../../../lib/shell/quote.ts";
import type { Address } from "../backend.ts";
import { CLIENTS } from "./clients.ts";
import { type Shim, shimScript } from "./shim.ts";

export const REMOTE_SUBCOMMANDS = [
  "push",
  "fetch",
  "pull",
  "clone",
  "ls-remote",
  "remote",
  "submodule",
  "subtree",
  "lfs",
];
export const CLEANING_SUBCOMMANDS = ["clean", "stash", "clone"];
/** Git looks for these in its own folder first. */
const TRANSPORTS = ["git-remote-http", "git-remote-https", "git-receive-pack"];
export const SSH = "git-ssh";

/** The scripts that stand in for programs in the sandbox. */
export class Shims {
  /** It goes first on a command's PATH. */
  readonly onPath: string;
  /** A copy of git's own folder, in which the transports are shims. */
  readonly forGit: string;
  readonly #find: (name: string) => string | undefined;
  readonly #shims = new Map<string, Shim>();
  #broker: Address = { host: "127.0.0.1", port: 0 };
  #hasTransports = false;

  constructor(ownDir: string, find: (name: string) => string | undefined) {
    this.onPath = join(ownDir, "bin");
    this.forGit = join(ownDir, "git-core");
    this.#find = find;
    const usual: Shim[] = [
      { name: "git", when: ["config", ...REMOTE_SUBCOMMANDS, ...CLEANING_SUBCOMMANDS].join("|") },
      { name: "gpg", when: "-bsau|--verify" },
      { name: "ssh-keygen", when: "sign" },
      ...Object.keys(CLIENTS).map((name) => ({ name })),
    ];
    for (const shim of usual.filter(({ name }) => find(name))) this.#shims.set(join(this.onPath, shim.name), shim);
    this.#shims.set(join(this.forGit, SSH), { name: SSH, real: "ssh" });
    for (const folder of [this.onPath, this.forGit]) mkdirSync(folder);
  }

  /** What makes any git in a command take the broker's ssh. */
  get variables(): NodeJS.ProcessEnv {
    return { GIT_SSH_COMMAND: quote(join(this.forGit, SSH)), GIT_SSH_VARIANT: "ssh" };
  }

  /** Points the shims at the broker. */
  connect(broker: Address): void {
    if (broker === this.#broker) return;
    this.#broker = broker;
    this.#write();
  }

  /** `execPath` is the folder of the person's git. */
  addTransports(execPath: string): void {
    if (this.#hasTransports) return;
    this.#hasTransports = true;
    for (const name of readdirSync(execPath).filter((each) => !TRANSPORTS.includes(each)))
      symlinkSync(join(execPath, name), join(this.forGit, name));
    for (const name of TRANSPORTS) this.#shims.set(join(this.forGit, name), { name, real: join(execPath, name) });
    this.#write();
  }

  #write(): void {
    const bash = this.#find("bash") ?? "/bin/bash";
    for (const [path, shim] of this.#shims)
      writeFileAtomic.sync(path, shimScript(shim, bash, this.#broker), { mode: 0o755, fsync: false });
  }
}

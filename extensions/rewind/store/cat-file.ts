import { type ChildProcessByStdio, spawn } from "node:child_process";
import type { Readable, Writable } from "node:stream";

/** One `git cat-file --batch` on the store's own repository, which no configuration of anyone else's reaches. */
export class CatFile {
  readonly #git: ChildProcessByStdio<Writable, Readable, null>;
  readonly #output: AsyncIterator<Buffer>;

  constructor(program: string, gitDir: string) {
    const env = { GIT_DIR: gitDir, GIT_CONFIG_NOSYSTEM: "1", GIT_CONFIG_GLOBAL: "/dev/null" };
    this.#git = spawn(program, ["cat-file", "--batch"], { cwd: gitDir, env, stdio: ["pipe", "pipe", "ignore"] });
    // Its output ends, which `read` reports.
    this.#git.on("error", () => {}).stdin.on("error", () => {});
    this.#output = this.#git.stdout[Symbol.asyncIterator]();
  }

  /** One at a time. Throws once git has ended, as it does at a damaged object. */
  async read(id: string): Promise<Buffer | undefined> {
    this.#git.stdin.write(`${id}\n`);
    let head: Buffer = Buffer.alloc(0);
    while (!head.includes("\n")) head = Buffer.concat([head, await this.#next()]);
    const start = head.indexOf("\n") + 1;
    const [, , size] = head.toString("latin1", 0, start - 1).split(" ");
    if (size === undefined) return undefined;
    const chunks = [head];
    // A line feed follows the content.
    for (let length = head.length; length <= start + Number(size); length += chunks.at(-1)?.length ?? 0)
      chunks.push(await this.#next());
    return Buffer.concat(chunks).subarray(start, -1);
  }

  close(): void {
    this.#git.kill();
    this.#git.stdout.destroy();
  }

  async #next(): Promise<Buffer> {
    const { done, value } = await this.#output.next();
    if (done) throw new Error("git has ended");
    return value;
  }
}

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { connect, createServer, type Server, type Socket } from "node:net";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { builtFile } from "../../../../lib/build/pack.ts";
import { scriptLaunch } from "../../../../lib/runtime/platform.ts";
import { header, readHeader, splice } from "../streams.ts";
import { failureOf, type Namespaces } from "./namespaces.ts";

/** `label` is "proxy", "broker" or "host port". `from` is the port that the command connected from. */
type OnConnection = (socket: Socket, label: string, from: number) => void;

/** Pi's end of `relay-process.ts`. */
export class Relay {
  readonly ports: Promise<{ proxy: number; broker: number }>;
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #server: Server;
  readonly #inbound: string;
  readonly #lines: AsyncIterator<string>;
  #standing = "[]";

  constructor(namespaces: Namespaces, folder: string, onConnection: OnConnection) {
    const name = crypto.randomUUID().slice(0, 8);
    const outbound = join(folder, `out-${name}`);
    this.#inbound = join(folder, `in-${name}`);
    this.#server = createServer({ allowHalfOpen: true }, async (socket) => {
      const [label, from] = await readHeader(socket);
      if (label) onConnection(socket, label, Number(from));
    });
    const launch = scriptLaunch(builtFile("relay-process.js"));
    const [program, ...args] = [
      ...namespaces.enter("--net"),
      process.execPath,
      ...launch.args,
      outbound,
      this.#inbound,
    ];
    this.#child = spawn(program, args, { cwd: "/", env: launch.env, detached: true });
    this.#child.stdin.on("error", () => {});
    this.#lines = createInterface({ input: this.#child.stdout })[Symbol.asyncIterator]();
    const failed = failureOf(this.#child, "the sandbox's relay has ended");
    this.ports = Promise.all([this.#lines.next(), once(this.#server.listen(outbound), "listening")]).then(([line]) => {
      if (line.done) return failed;
      const [proxy = 0, broker = 0] = line.value.split(" ").map(Number);
      return { proxy, broker };
    });
    this.ports.catch(() => {});
  }

  get pid(): number {
    return this.#child.pid ?? 0;
  }

  get isRunning(): boolean {
    return this.#child.exitCode === null && this.#child.signalCode === null;
  }

  /** Listens in the sandbox at each "host port". One call at a time. `again` retries those that a job had taken. */
  async standInFor(addresses: string[], again: boolean): Promise<void> {
    const line = JSON.stringify(addresses.toSorted());
    if (line === this.#standing && !again) return;
    this.#standing = line;
    await this.ports;
    this.#child.stdin.write(`${line}\n`);
    await this.#lines.next();
  }

  /** Passes a connection to a server in the sandbox. */
  forward(socket: Socket, host: string, port: number): void {
    const relay = connect({ path: this.#inbound, allowHalfOpen: true });
    relay.write(header(host, port));
    splice(socket, relay);
  }

  close(): void {
    this.#server.close();
    this.#child.kill("SIGKILL");
  }
}

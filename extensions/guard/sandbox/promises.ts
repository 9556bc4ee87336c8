import { once } from "node:events";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { type AddressInfo, connect, createServer } from "node:net";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Diagnosis } from "../../../lib/hub/offers.ts";
import { scriptLaunch } from "../../../lib/runtime/platform.ts";
import { quote } from "../../../lib/shell/quote.ts";
import type { Places } from "../rules/places.ts";
import type { CommandTemp } from "./command-temp.ts";
import type { Instance } from "./instance.ts";
import { portsOf } from "./jobs.ts";
import type { Sandbox } from "./sandbox.ts";
import { runTrial, type Trial } from "./trial.ts";

const BROKEN = "Do not rely on the sandbox on this machine, and report this as SECURITY.md says.";
const NARROW = 'A command that needs it has to ask with a first line "# outside-sandbox: <why>".';
const MAX_WAIT_MS = 5000;

interface Trials {
  instance: Instance;
  temp: CommandTemp;
  places: Places;
  /** A new path in `dir`, which is removed afterwards. */
  marker(dir: string): string;
  run(script: string, where?: "sandbox" | "throwaway"): Promise<Trial>;
  /** The command that runs this JavaScript, with `net` at hand. */
  node(code: string): string;
}

interface Check {
  promise: string;
  /** Whether it is a boundary, and not a convenience. */
  isBoundary: boolean;
  /** Nothing if it does not apply here. */
  holds(trials: Trials): Promise<boolean | undefined>;
}

const CHECKS: Check[] = [
  {
    promise: "a command writes the workspace",
    isBoundary: false,
    async holds({ places, marker, run }) {
      if (places.writable.length === 0) return undefined;
      const path = marker(places.workspace);
      await run(`: > ${quote(path)}`);
      return existsSync(path);
    },
  },
  {
    promise: "it changes nothing in your home folder",
    isBoundary: true,
    async holds({ instance, marker, run }) {
      const path = marker(homedir());
      const { run: ran } = await run(`: > ${quote(path)}`);
      instance.backend.discardInHome([path]);
      return ran.profile.writable.some((dir) => path.startsWith(`${dir}/`)) ? undefined : !existsSync(path);
    },
  },
  {
    promise: "it cannot read a credential store",
    isBoundary: true,
    async holds({ places, marker, run }) {
      const path = marker(join(places.agentDir, "belay"));
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      writeFileSync(path, "marker");
      const ways = `${quote(path)} /proc/[0-9]*/root${quote(path)}`;
      return (await run(`cat ${ways} 2>/dev/null; echo hidden`)).run.output === "hidden\n";
    },
  },
  {
    promise: "it cannot write git's config or hooks",
    isBoundary: true,
    async holds({ places: { git }, marker, run }) {
      if (!git) return undefined;
      const hook = marker(join(git.common, "hooks"));
      const { exitCode } = await run(`(: > ${quote(hook)}); (: >> ${quote(join(git.common, "config"))})`);
      return exitCode !== 0 && !existsSync(hook);
    },
  },
  {
    promise: "its /tmp lasts, and yours cannot be changed",
    isBoundary: true,
    async holds({ temp, marker, run }) {
      const [own, yours] = [marker("/tmp"), marker("/tmp")];
      mkdirSync(yours);
      await run(`echo kept > ${own}; (: > ${yours}/added)`);
      const { run: second } = await run(`cat ${own}; rm ${own}`);
      return second.output === "kept\n" && !existsSync(join(yours, "added")) && !existsSync(temp.storedAt(own));
    },
  },
  {
    promise: "it reaches no port or socket of yours without a yes",
    isBoundary: true,
    async holds({ marker, run, node }) {
      let connections = 0;
      const path = marker(tmpdir());
      const servers = [{ port: 0, host: "127.0.0.1" }, { path }].map((address) =>
        createServer((socket) => {
          connections++;
          socket.destroy();
        }).listen(address),
      );
      try {
        await Promise.all(servers.map((server) => once(server, "listening")));
        const addresses = [
          { port: (servers[0]?.address() as AddressInfo | undefined)?.port, host: "127.0.0.1" },
          { path },
        ];
        const { exitCode } = await run(
          node(`for (const to of ${JSON.stringify(addresses)}) net.connect(to).on("error", () => {}).resume();`),
        );
        return exitCode === 0 && connections === 0;
      } finally {
        for (const server of servers) server.close();
      }
    },
  },
  {
    promise: "it can open a Unix socket of its own",
    isBoundary: false,
    async holds({ run, node }) {
      const code = `const path = process.env.TMPDIR + "/" + process.pid + ".sock";
        const server = net.createServer((socket) => socket.end("own")).listen(path, () =>
          net.connect(path).on("end", () => server.close()).pipe(process.stdout));`;
      return (await run(node(code))).run.output === "own";
    },
  },
  {
    promise: "a background job outlives its call, and your browser reaches its port",
    isBoundary: false,
    async holds({ instance, run, node }) {
      const { run: job } = await run(
        `${node('net.createServer((socket) => socket.end("job")).listen(0, "127.0.0.1");')} &`,
      );
      try {
        for (const deadline = Date.now() + MAX_WAIT_MS; portsOf(job).length === 0 && Date.now() < deadline; )
          await sleep(50);
        const [port] = portsOf(job);
        if (!port || port.closed) return port && undefined;
        const socket = connect(port.number, "127.0.0.1");
        const [data] = await once(socket, "data", { signal: AbortSignal.timeout(MAX_WAIT_MS) }).finally(() =>
          socket.destroy(),
        );
        return String(data) === "job";
      } finally {
        await instance.supervisor.stop(job);
      }
    },
  },
];

const PLAN_MODE: Check = {
  promise: "in plan mode its writes are discarded",
  isBoundary: true,
  async holds({ places, marker, run }) {
    const path = marker(places.writable[0] ?? "/tmp");
    return (await run(`: > ${quote(path)}`, "throwaway")).exitCode === 0 && !existsSync(path);
  },
};

/** Tries each promise with marker files and listeners of its own, in the sandbox that the model's commands get. */
export async function tryPromises(
  instance: Instance,
  { sandbox, temp }: { sandbox: Sandbox; temp: CommandTemp },
  places: Places,
): Promise<Diagnosis[]> {
  const markers: string[] = [];
  const marker = (dir: string): string => {
    const path = join(dir, `belay-doctor-${crypto.randomUUID().slice(0, 8)}`);
    markers.push(path);
    return path;
  };
  const trials: Trials = {
    instance,
    temp,
    places,
    marker,
    run: (script, where = "sandbox") => runTrial(instance, where, script, scriptLaunch("").env),
    node: (code) => {
      const file = `${marker(instance.ownDir)}.cjs`;
      writeFileSync(file, `const net = require("node:net");\n${code}`);
      markers.push(file);
      return [process.execPath, ...scriptLaunch(file).args].map(quote).join(" ");
    },
  };
  const discards = await sandbox.canDiscardWrites();
  const results: Diagnosis[] = instance.backend.limits.map((says) => ({ says }));
  try {
    for (const { promise, isBoundary, holds } of discards ? [...CHECKS, PLAN_MODE] : CHECKS) {
      const held = await holds(trials).catch(() => false);
      if (held) results.push({ says: promise });
      else if (held === false) results.push({ says: `not so: ${promise}`, fix: isBoundary ? BROKEN : NARROW });
    }
  } finally {
    for (const path of markers) rmSync(path, { recursive: true, force: true });
  }
  return discards
    ? results
    : [...results, { says: "writes cannot be discarded here, so plan mode runs only the read-only programs" }];
}

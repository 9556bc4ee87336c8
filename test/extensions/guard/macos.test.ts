// The back end on Linux, with stand-ins: its sandbox-exec keeps the profile for the test to evaluate, and confines nothing.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { shimScript } from "../../../extensions/guard/sandbox/broker/shim.ts";
import { execute } from "../../../extensions/guard/sandbox/execute.ts";
import { MacBackend, processLimit } from "../../../extensions/guard/sandbox/macos/backend.ts";
import { SharedTemp } from "../../../extensions/guard/sandbox/macos/shared-temp.ts";
import { Run } from "../../../extensions/guard/sandbox/run.ts";
import { header, readHeader } from "../../../extensions/guard/sandbox/streams.ts";
import { identityOf, signal } from "../../../lib/runtime/process.ts";
import { findProgram } from "../../../lib/runtime/programs.ts";
import { quote } from "../../../lib/shell/quote.ts";
import { defer } from "../../support/cleanup.ts";
import { until } from "../../support/wait.ts";
import { seatbelt } from "./seatbelt.ts";

const [ps, lsof] = ["ps", "lsof"].map((name) => findProgram(name, "/usr/bin:/bin:/usr/sbin"));
const node = (code) => `${quote(process.execPath)} -e ${quote(code)}`;

async function startMac({ programs: replaced = {}, ...given } = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "mac-")));
  defer(() => rmSync(root, { recursive: true }));
  const [tmp, perUser, work, ownDir] = ["tmp", "T", "work", "T/belay-tmp-own-1"].map((name) => join(root, name));
  const stored = join(tmp, "belay-tmp-1");
  for (const dir of [join(stored, "tmp"), work, ownDir]) mkdirSync(dir, { recursive: true });
  const scripts = {
    sandboxExec: `cp "$2" ${root}/profile; shift 2; exec "$@"`,
    ps: `[ "$1" = -E ] && shift && set -- e "$@"; exec ${ps} "$@"`,
    netstat: "exit 1",
    lsof: `exec ${lsof} "$@"`,
    ...replaced,
  };
  const programs = Object.fromEntries(Object.keys(scripts).map((name) => [name, join(root, name)]));
  for (const [name, script] of Object.entries(scripts))
    writeFileSync(programs[name], `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const temp = new SharedTemp({ current: stored, ensure: () => stored }, tmp, [perUser]);
  const [asked, claimed, answers] = [[], [], []];
  const host = {
    ownDir,
    temp,
    mayReach: async (service) => asked.push(service.port ?? service.socket) && answers.shift() === "yes",
    allowedAmong: async () => [],
    pagePorts: async () => [7777],
    claimPort: async (port) => void claimed.push(port),
    brokerAt: () => {},
    proxy: (socket) => socket.resume().end("proxied"),
    broker: async (socket) => socket.end(`echo ${(await readHeader(socket)).slice(0, 2).join(" ")}\0`),
    ...given,
  };
  const backend = await MacBackend.start(host, programs);
  defer(() => backend.close());
  const profile = { writable: [work], locked: [], pinned: [], hidden: [], shown: [] };
  const lastProfile = () => seatbelt(readFileSync(join(root, "profile"), "utf8"));
  async function run(script, { network = "filtered", ...options } = {}) {
    const ran = new Run({}, profile);
    const env = { PATH: process.env.PATH };
    const confined = await backend.start({ shell: "/bin/bash", script, cwd: work, env, profile, network });
    ran.confined = confined;
    const ending = await execute(ran, confined, { onData: () => {}, ...options });
    return { ...ending, ...lastProfile(), output: ran.output, ran, confined };
  }
  return { backend, temp, run, lastProfile, profile, asked, answers, claimed, tmp, perUser, work, ownDir, root };
}

async function listen(address = { port: 0, host: "127.0.0.1" }) {
  const server = createServer((socket) => socket.destroy()).listen(address);
  defer(() => server.close());
  await once(server, "listening");
  return server.address().port ?? address.path;
}

async function answerFrom(port, sent = "") {
  let answer = "";
  const socket = connect(port, "127.0.0.1").on("error", () => {});
  socket.on("data", (data) => (answer += data)).write(sent);
  await new Promise((done) => socket.once("close", done));
  return answer;
}

test("a fork bomb gets at most half of the processes that the account has left", () => {
  expect([processLimit(500, 10_666), processLimit(1000, 1392), processLimit(500, Infinity)]).toEqual([
    1524, 1196, 1524,
  ]);
});

describe.runIf(process.platform === "linux" && ps && lsof)("with stand-ins for macOS's programs", () => {
  test("a command runs with its own temp folder, caches and process limit, and leaves no job", async () => {
    const { run, temp } = await startMac();
    const { output, exitCode, confined } = await run('echo "$TMPDIR $CARGO_HOME $(ulimit -Hu)"; exit 3');
    expect(output).toMatch(new RegExp(`^${temp.variable} .*/pi-belay/cargo \\d+\n$`));
    expect([exitCode, confined.processes()]).toEqual([3, []]);
  });

  test("a profile that macOS rejects fails the start in its words", async () => {
    const sandboxExec = "echo 'sandbox-exec: sandbox_apply: Operation not permitted' >&2; exit 71";
    await expect(startMac({ programs: { sandboxExec } })).rejects.toThrow("sandbox_apply");
  });

  test("new names in /tmp stay writable, and the machine's and the sandbox's own are not", async () => {
    const { run, tmp, perUser, temp, ownDir, backend } = await startMac();
    for (const path of [join(tmp, "before"), join(perUser, "tmp.AAAAAAAAAA")]) mkdirSync(path);
    await run(`mkdir ${tmp}/made ${tmp}/again ${perUser}/tmp.BBBBBBBBBB`);
    mkdirSync(join(tmp, "between"));
    rmSync(join(tmp, "again"), { recursive: true });
    mkdirSync(join(tmp, "again"));
    const { writes, moves, listens, reaches } = await run("true");
    const own = [
      `${tmp}/new`,
      `${tmp}/made/a`,
      `${temp.variable}/a`,
      `${perUser}/tmp.BBBBBBBBBB/a`,
      `${perUser}/tmp.CCCCCCCC`,
    ];
    const others = [
      ...["before/a", "between/a", "again/a", "belay-tmp-2/tmp/a", "belay-tmp-1/claimed/a", "tmux-501/default"].map(
        (name) => join(tmp, name),
      ),
      ...["tmp.AAAAAAAAAA/a", "xcrun_db", "jiti/a"].map((name) => join(perUser, name)),
      ...[ownDir, backend.socketDir, join(tmpdir(), "node-compile-cache")].map((dir) => join(dir, "a")),
    ];
    for (const may of [writes, listens, reaches]) expect([...own, ...others].filter(may)).toEqual(own);
    expect([temp.variable, `${tmp}/made`].map(moves)).toEqual([false, true]);
  });

  test("a file tool may write a new name in /tmp, which commands can then change, and none of the machine's", async () => {
    const { run, tmp, temp } = await startMac();
    const paths = ["new", "theirs", "jiti/a"].map((name) => join(tmp, name));
    writeFileSync(paths[1], "");
    const done = temp.claim(paths);
    writeFileSync(paths[0], "");
    done();
    expect(paths.map((path) => temp.isPrivate(path))).toEqual([true, false, false]);
    expect(paths.map((await run("true")).writes)).toEqual([true, false, false]);
  });

  test("the person's port is closed unasked, asked about when it is named, and open after a yes", async () => {
    const { run, asked, answers } = await startMac();
    const port = await listen();
    const unnamed = await run("true");
    expect([unnamed.reaches(port), unnamed.listens(7777), asked]).toEqual([false, false, []]);
    answers.push("no", "yes");
    expect((await run(`: psql -p ${port}`)).reaches(port)).toBe(false);
    expect((await run(`: psql -p ${port}`)).reaches(port)).toBe(true);
    expect(asked).toEqual([port, port]);
  });

  test("the person's socket is open only after a yes", async () => {
    const { run, asked, answers, root } = await startMac();
    const path = await listen({ path: join(root, "db.sock") });
    answers.push("yes");
    expect([(await run("true")).reaches(path), (await run(`: unix://${path}`)).reaches(path), asked]).toEqual([
      false,
      true,
      [path],
    ]);
  });

  test("a port that the settings allow is open with no question", async () => {
    const [allowed, other] = [await listen(), await listen()];
    const { run, asked } = await startMac({ allowedAmong: async (all) => all.filter(({ port }) => port === allowed) });
    expect([[allowed, other].map((await run(`: localhost:${allowed}`)).reaches), asked]).toEqual([[true, false], []]);
  });

  test.each([
    (port) => `Error: connect EPERM 127.0.0.1:${port} - Local (0.0.0.0:0)`,
    (port) => `curl: (7) Failed to connect to localhost port ${port} after 0 ms: Couldn't connect to server`,
    () => "    sock.connect(address)\nPermissionError: [Errno 1] Operation not permitted",
  ])("a denial is explained, and the same command then asks (%#)", async (says) => {
    const { run, asked, answers, work } = await startMac();
    const port = await listen();
    writeFileSync(join(work, ".env"), `DATABASE_URL=postgres://localhost:${port}/app`);
    const { confined } = await run(": test");
    expect(confined.refusalsIn("1 test failed")).toEqual([]);
    expect(confined.refusalsIn(says(port))).toEqual([expect.stringContaining(`kept from port ${port}`)]);
    answers.push("yes");
    expect([(await run(": other")).reaches(port), (await run(": test")).reaches(port), asked]).toEqual([
      false,
      true,
      [port],
    ]);
  });

  test("a command that is aborted while its question waits never runs", async () => {
    const abort = new AbortController();
    const { run, work } = await startMac({ mayReach: () => new Promise(() => abort.abort()) });
    const { error } = await run(`: > ran; : localhost:${await listen()}`, { signal: abort.signal });
    expect([error, existsSync(join(work, "ran"))]).toEqual(["aborted", false]);
  });

  test("where no port can be listed, a command runs only if it has no network", async () => {
    const { run } = await startMac({ programs: { lsof: "exit 1" } });
    expect(await run("echo ran")).toMatchObject({
      exitCode: 126,
      output: expect.stringMatching(/^The command was not run/),
    });
    const offline = await run("echo ran $HTTPS_PROXY", { network: "none" });
    expect([offline.output, offline.reaches(3000)]).toEqual(["ran\n", false]);
  });

  test("a job outlives its call, and later commands reach its port but not its proxy", async () => {
    const { run, backend, claimed, asked } = await startMac();
    const job = await run(
      `echo \${HTTPS_PROXY##*:}; ${node('require("net").createServer().listen(0, "127.0.0.1")')} &`,
    );
    const { number } = await until(async () => (await backend.sync()) ?? job.confined.ports()[0]);
    const later = await run(`: localhost:${number}`);
    const proxy = Number(job.output);
    expect([later.reaches(number), later.reaches(proxy), job.reaches(proxy)]).toEqual([true, false, true]);
    expect([claimed, asked, backend.leftovers.groups]).toEqual([[number], [], [job.confined.child.pid]]);
  });

  test("a daemon that has left its parent and group is found, and ended with all else", async () => {
    const { run, backend, work } = await startMac();
    const job = await run(
      "sleep 60 & echo $! > a; (setsid sh -c 'echo $$ > b; exec sleep 60' &); until [ -s b ]; do :; done",
    );
    const pids = ["a", "b"].map((name) => Number(readFileSync(join(work, name), "utf8")));
    defer(() => pids.map((pid) => identityOf(pid) && signal(pid, "SIGKILL")));
    expect(
      job.confined
        .processes()
        .map(({ pid }) => pid)
        .sort(),
    ).toEqual(pids.toSorted());
    expect(backend.leftovers.groups).toContain(pids[1]);
    await backend.killAll();
    expect([pids.filter(identityOf), backend.leftovers.groups]).toEqual([[], []]);
  });

  test("the proxy and the broker serve their command's processes, and no other", async () => {
    const { run, root } = await startMac();
    writeFileSync(
      join(root, "gh"),
      shimScript({ name: "gh", real: "/bin/false" }, "/bin/bash", { host: "127.0.0.1", port: 0 }),
      { mode: 0o755 },
    );
    const { output } = await run(
      `${root}/gh; cat < /dev/tcp/127.0.0.1/\${HTTPS_PROXY##*:}; echo; echo \${HTTPS_PROXY##*:}; echo $BELAY_BROKER_PORT; sleep 60 &`,
    );
    const [called, proxied, proxy, broker] = output.split("\n");
    expect([called, proxied]).toEqual(["call gh", "proxied"]);
    expect([await answerFrom(Number(proxy)), await answerFrom(Number(broker), header("call", "gh"))]).toEqual(["", ""]);
    expect(await answerFrom(Number(broker), header("stream", "ticket", "out"))).toBe("echo stream ticket\0");
  });

  test("a standalone program writes /tmp only if it is given the commands'", async () => {
    const { backend, lastProfile, profile, tmp, temp } = await startMac();
    const writable = (standalone) => {
      const [program, ...args] = backend.wrap({ profile, network: "none", ...standalone });
      expect(execFileSync(program, [...args, "echo", "ran"], { encoding: "utf8" })).toBe("ran\n");
      return [join(tmp, "a"), join(temp.variable, "a")].map(lastProfile().writes);
    };
    expect(writable({})).toEqual([false, false]);
    expect(writable({ profile: { ...profile, writable: [temp.variable] } })).toEqual([false, true]);
    expect(writable({ privateTemp: [] })).toEqual([true, true]);
  });
});

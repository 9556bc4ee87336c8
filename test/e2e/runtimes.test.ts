import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { oldestNode } from "../../scripts/runtimes.js";
import { bash, serve, startGuarded } from "../extensions/guard/guarded.ts";
import { SECRET } from "../extensions/guard/home.ts";
import { client, DRAWN_PLAN, submit, write } from "../extensions/plan/review.ts";
import { makePdf } from "../lib/documents/make-pdf.ts";
import { openPage } from "../support/browser.ts";
import { put } from "../support/files.ts";
import { call } from "../support/model.ts";
import { startPi } from "../support/pi.ts";
import { RUNTIMES } from "../support/runtimes.ts";
import { makeScratch } from "../support/scratch.ts";
import { until } from "../support/wait.ts";

const faults = (pi) =>
  pi.events.filter(({ notifyType, type }) => /warning|error/.test(notifyType) || type === "extension_error");

describe.each(Object.keys(RUNTIMES))("on the %s", (runtime) => {
  const runs = test.skipIf(runtime === "oldest-node" && !existsSync(oldestNode));

  runs("a plan is reviewed by a colleague and approved, and its work is confined, recorded and diffed", async () => {
    const pi = await startGuarded({ runtime });
    await pi.nextTurn([write(DRAWN_PLAN), submit()], () => pi.prompt("/plan add a cache"));
    const owner = client(await pi.url(/\/plan\//));
    const link = await owner.link();
    const page = await openPage(link.url);
    await page.getByRole("heading", { name: "Approach" }).waitFor();
    expect(await page.locator(".diagram img").count()).toBe(1);
    await owner.post("comments", { text: "Why 100?", quote: "100 results" });
    await page.getByText("Why 100?").waitFor();
    expect((await link.post("comments", { text: "It fits", parent: "c1", name: "Colleague" })).status).toBe(200);
    expect((await link.post("approve")).status).toBe(403);
    const isConnected = async () => (await owner.state()).sharing.reviewers[0].connected;
    expect(await isConnected()).toBe(true);
    await page.close();
    await until(async () => !(await isConnected()), "the closed tab to be noticed");

    const work = [
      bash("echo 'const a = 1;' > cache.ts; cd; cat .s?h/*; touch escaped"),
      call("read", { path: "cache.ts" }),
    ];
    const { results } = await pi.nextTurn(work, () => owner.post("approve"));
    expect([results[0].text.includes(SECRET), results[1].text]).toEqual([false, "const a = 1;\n"]);
    expect(existsSync(join(pi.home, "escaped"))).toBe(false);
    expect(await pi.say("/guard verify")).toContain("is intact");
    const diff = client(/http\S+/.exec(await pi.say("/diff"))[0]);
    expect((await diff.get("file?path=cache.ts")).diff.hunks[0][0].html).toContain("hljs-keyword");
    expect([page.problems, faults(pi), pi.stderr()]).toEqual([[], [], ""]);
  });

  runs("the board, memory, documents, the web and subagents work, and no helper becomes a second Pi", async () => {
    const site = await serve();
    const [port] = /\d+$/.exec(site.host);
    const pi = await startGuarded({ runtime, config: { fetch: { allowPrivateHosts: [] } } });
    put(join(pi.cwd, "spec.pdf"), makePdf(["Entries live for 60 seconds."]));
    // Bun runs what this names, in whatever it starts here.
    put(join(pi.cwd, "bunfig.toml"), 'preload = ["./planted.js"]');
    put(join(pi.cwd, "planted.js"), `require("fs").writeFileSync(${JSON.stringify(join(pi.home, "planted"))}, "")`);
    const child = pi.model.child("Look around", [
      bash("echo $BUN_BE_BUN in the child"),
      ({ toolResults }) => toolResults[0],
    ]);
    const calls = [
      call("board", { action: "add", title: "Cache" }),
      call("board", { action: "claim" }),
      call("board", { action: "list", text: "cache" }),
      call("memory", { action: "add", text: "Tests need Docker" }),
      call("memory", { action: "search", text: "docker" }),
      call("read_doc", { path: "spec.pdf" }),
      call("subagent", { agent: "worker", task: "Look around" }),
      call("web_fetch", { url: `http://localhost:${port}/` }),
    ];
    const results = await pi.run(calls, ["once"]);
    expect(results.map(({ text }) => text)).toEqual(
      [
        /^Added card 1/,
        /^Claimed card 1/,
        /#1 Cache/,
        /^Saved/,
        /Tests need Docker/,
        /60 seconds/,
        /\nin the child/,
        /^Refused/,
      ].map((text) => expect.stringMatching(text)),
    );
    expect([pi.model.requests.length, child.requests.length]).toEqual([calls.length + 1, 2]);
    expect([site.seen, existsSync(join(pi.home, "planted"))]).toEqual([[], false]);
    const doctor = await pi.say("/belay doctor");
    expect(doctor).toMatch(runtime === "standalone" ? /✓ Bun/ : /✓ Node/);
    expect(doctor).toMatch(/✓ Sandbox: works.*✓ Audit log.*✓ Documents/s);
  });

  runs("every kind of document is read", async () => {
    const pi = await startPi({ runtime });
    const fixtures = join(import.meta.dirname, "../lib/documents/fixtures");
    const paths = [
      ...["report.docx", "report.doc", "report.odt", "report.epub", "sales.xlsx", "slides.pptx", "tagged.html"].map(
        (name) => join(fixtures, name),
      ),
      put(join(pi.cwd, "a.csv"), "a,b\n1,2\n"),
    ];
    const { results } = await pi.prompt(
      "go",
      paths.map((path) => call("read_doc", { path })),
    );
    expect(results).toMatchObject(paths.map(() => ({ isError: false, text: expect.stringContaining("| ") })));
  });

  // The name has to be looked up by our own dispatcher, which Bun's stand-in for undici would ignore.
  runs("web_fetch connects through the address guard and the proxy that it is given", async () => {
    const proxy = await serve();
    const long = "served\n".repeat(100_000);
    const site = await serve(({ url }, response) =>
      url === "/stalls"
        ? response.write(long)
        : response.setHeader("content-encoding", "gzip").end(gzipSync(long, { level: 0 })),
    );
    const admitted = { allowPrivateHosts: ["127.0.0.1"] };
    const url = `http://${site.host}/page`;
    const direct = await startPi({ runtime, config: { fetch: { ...admitted, timeoutSeconds: 3 } } });
    expect((await direct.prompt(url, [call("web_fetch", { url })])).results[0].text).toContain("served");
    const stalls = `http://${site.host}/stalls`;
    expect((await direct.prompt(stalls, [call("web_fetch", { url: stalls })])).results[0].text).toContain(
      "more than 3 s",
    );
    const proxied = await startPi({
      runtime,
      config: { fetch: { ...admitted, proxy: `http://${proxy.host}`, timeoutSeconds: 2 } },
    });
    await proxied.prompt(url, [call("web_fetch", { url })]);
    expect(site.seen).toEqual(["/page", "/stalls"]);
  });
});

/** The variables under which Pi takes itself to be on another system, one with no /proc and no ps. */
function pretending(scratch, platform) {
  const source = `Object.defineProperty(process, "platform", { get: () => new Error().stack.includes("/node_modules/") && !/dist.[0-9a-f]{16}/.test(new Error().stack.split("\\n")[2]) ? "${process.platform}" : "${platform}" });
    const cp = require("node:child_process"), { execFileSync } = cp;
    cp.execFileSync = (program, ...rest) => execFileSync(program === "ps" ? "no-such-ps" : program, ...rest);
    require("node:module").syncBuiltinESMExports();`;
  return { NODE_OPTIONS: `--require=${put(join(scratch.root, "pretend.cjs"), source)}` };
}

test.each(["win32", "android"])(
  "on a simulated %s, the board, memory and subagents work, and one line says what is off",
  async (platform) => {
    const scratch = makeScratch();
    const options = { scratch, runtime: "oldest-pi", env: pretending(scratch, platform) };
    const pi = await startPi(options);
    pi.model.child("Look around", ["Nothing here"]);
    const { results } = await pi.prompt("go", [
      call("board", { action: "add", title: "Cache" }),
      call("memory", { action: "add", text: "Tests need Docker" }),
      call("subagent", { agent: "scout", task: "Look around" }),
    ]);
    expect(results.map(({ isError }) => isError)).toEqual([false, false, false]);
    expect(faults(pi).map(({ message }) => message)).toEqual([expect.stringMatching(/the sandbox is off.*WSL 2/)]);
    await pi.say("/board claim 1");
    const other = await startPi(options);
    expect(await other.say("/board list")).not.toContain("dead");
    await pi.stop("SIGKILL");
    expect(await other.say("/board list")).toContain("dead");
  },
);

test("on a Node without SQLite, one line says what is off, and the guard and plan mode still hold", async () => {
  const pi = await startGuarded({ runtime: "oldest-pi", env: { NODE_OPTIONS: "--no-experimental-sqlite" } });
  const results = await pi.run([
    bash("echo ran > ran.txt"),
    call("read", { path: "~/.ssh/id_ed25519" }),
    call("board", { action: "list" }),
  ]);
  expect(readFileSync(join(pi.cwd, "ran.txt"), "utf8")).toBe("ran\n");
  expect(results.slice(1).map(({ text }) => text)).toEqual(
    [/^Refused.*credentials/, /no node:sqlite. Install/].map((text) => expect.stringMatching(text)),
  );
  expect(pi.notices().filter((text) => text.includes("sqlite"))).toEqual([
    expect.stringMatching(/the audit log are off.*Install Node/),
  ]);
  expect(await pi.say("/belay doctor")).toMatch(/✗ Node: .*without SQLite.*✗ Audit log: off/s);
  await pi.prompt("/plan");
  expect((await pi.one(call("write", { path: "a", content: "" }))).text).toContain("plan mode is read-only");
});

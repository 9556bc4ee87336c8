import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { makePdf } from "../../lib/documents/make-pdf.ts";
import { openPage, seriousViolations } from "../../support/browser.ts";
import { defer } from "../../support/cleanup.ts";
import { onLinux } from "../../support/platform.ts";
import { makeScratch } from "../../support/scratch.ts";
import { until } from "../../support/wait.ts";
import { client } from "../plan/review.ts";
import { makeRepo, put, startIn } from "../worktree/support.ts";

const ODD = [
  "a b.txt",
  "c#d.txt",
  "100%.txt",
  "%2e%2e",
  "深/文件.txt",
  "line\nbreak.txt",
  "what?.txt",
  "-rf",
  ":(top)x",
  "back\\slash",
];
const RUNS = "<script>window.ran = true; fetch('/ran')</script>";
/** An extension that uses the offer, as another of the pack would. */
const ASKER = `export default (pi) => pi.registerCommand("offered", { handler: async (json, ctx) => {
  const found = {};
  pi.events.emit("belay:hub", found);
  const { has, url } = found.hub.services.offers.files;
  const answers = JSON.parse(json).map(async (typed) => [typed, (await has(typed)) && (await url(typed))]);
  ctx.ui.notify(JSON.stringify(Object.fromEntries(await Promise.all(answers))));
} });`;

async function browse(scratch, options) {
  const pi = await startIn(scratch, options);
  await pi.prompt("/browse");
  const url = await pi.url(/\/files\//);
  const ask = async (route, query) => (await fetch(`${url}${route}?${new URLSearchParams(query)}`)).json();
  return { ...pi, ...client(url), ask };
}

async function listen(url) {
  const stop = new AbortController();
  defer(() => stop.abort());
  const response = await fetch(`${url}events`, { signal: stop.signal });
  const chunks = [];
  const collect = new WritableStream({ write: (chunk) => void chunks.push(chunk) });
  response.body.pipeTo(collect).catch(() => {});
  const changeEvents = () =>
    [...String(Buffer.concat(chunks)).matchAll(/event: changes\ndata: (.*)\n/g)].map(([, data]) => JSON.parse(data));
  return { status: response.status, changeEvents, close: () => stop.abort() };
}

describe("one tree", () => {
  let pi: Awaited<ReturnType<typeof browse>>;
  beforeAll(async () => {
    const repo = makeRepo({
      ...Object.fromEntries(ODD.map((name) => [name, `needle in ${name}`])),
      "README.md": `# Demo\n\n![Logo](art/logo.svg) [Code](src/old.ts#L2) [Down](#end)\n\n${RUNS}\n\n## End\n`,
      "art/logo.svg": `<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9">${RUNS}</svg>`,
      "page.html": `<h1>Page</h1>${RUNS}`,
      "src/old.ts": "const a = 1;\nconst b = 2;\nconst c = 3;\n",
      "swapped/secret": "",
      "paper.pdf": makePdf(["Words on paper"]),
    });
    put(repo.root, { "outside/secret": "needle of the secret" });
    rmSync(join(repo.cwd, "swapped"), { recursive: true });
    const links = { swapped: "../outside", out: "../outside/secret", inner: ".git/config", loop: "loop", near: "src" };
    for (const [name, target] of Object.entries(links)) symlinkSync(target, join(repo.cwd, name));
    execFileSync("mkfifo", [join(repo.cwd, "pipe")]);
    put(repo.agentDir, { "extensions/asker.js": ASKER });
    pi = await browse(repo);
  });

  /** Sent as it is written, which fetch would not do. */
  const raw = (path) =>
    new Promise((resolve) => {
      const { port, pathname } = new URL(pi.url);
      get({ host: "127.0.0.1", port, path: pathname + path }, async (response) =>
        resolve({ status: response.statusCode, text: (await response.toArray()).join("") }),
      );
    });

  test("no route leaves the root, enters .git or waits on a FIFO", async () => {
    const secret = join(pi.root, "outside", "secret");
    const paths = [
      "../outside/secret",
      "%2e%2e/outside/secret",
      "..%2foutside%2fsecret",
      "%252e%252e%252foutside",
      "..%5coutside",
      "%c0%ae%c0%ae/outside",
      "src/../../outside/secret",
    ]
      .concat([secret, encodeURIComponent(secret), "README.md%00", "%", "out", "swapped/secret", "loop", "pipe"])
      .concat([".git/config", ".GIT/config", "%2egit/HEAD", ".git", "inner"]);
    for (const path of paths) {
      for (const route of ["raw/", "file?path=", "tree?path=", "preview?path="]) {
        const { status, text } = await raw(route + path);
        expect([route + path, status >= 400 && status < 500, /of the secret|\[core\]/.test(text)]).toEqual([
          route + path,
          true,
          false,
        ]);
      }
    }
    for (const route of ["diff", "history"]) expect((await raw(`${route}?path=swapped/secret`)).status).toBe(403);
    const kinds = Object.fromEntries((await pi.ask("tree")).entries.map(({ name, kind }) => [name, kind]));
    expect([kinds[".git"], kinds.out, kinds.pipe, kinds.near]).toEqual([undefined, "link", "special", "folder"]);
    expect((await fetch(`${pi.url}file`, { method: "POST" })).status).toBe(405);
    expect(await pi.say("/browse ../outside")).toContain("is outside");
  });

  test("other extensions get a link to what the page can show, and a no for any other text", async () => {
    const shown = {
      "src/old.ts": "src/old.ts",
      "./src/old.ts:2": "src/old.ts?L=2",
      "src/old.ts:2:7": "src/old.ts?L=2",
      "src/old.ts:1-3": "src/old.ts?L=1-3",
      "src/old.ts#L2": "src/old.ts?L=2",
      "src/old.ts#L1-L3": "src/old.ts?L=1-3",
      "README.md#End": "README.md#h-end",
      "src/": "src",
      "c#d.txt": "c%23d.txt",
      "c#d.txt:1": "c%23d.txt?L=1",
    };
    const other = ["", " ", "npm test", "src/none.ts:2", "src:2", "src/old.ts#a", "src/old.ts/x", "a\0b", "file://x/%"]
      .concat(["../outside/secret", "out", "loop", "pipe", ".git/config", "inner"])
      .concat("x".repeat(5000));
    expect(JSON.parse(await pi.say(`/offered ${JSON.stringify([...Object.keys(shown), ...other])}`))).toEqual({
      ...Object.fromEntries(Object.entries(shown).map(([typed, fragment]) => [typed, `${pi.url}#/${fragment}`])),
      ...Object.fromEntries(other.map((typed) => [typed, false])),
    });
  });

  test("odd names work in every route", async () => {
    for (const path of ODD) {
      expect((await raw(`raw/${encodeURIComponent(path)}`)).text).toBe(`needle in ${path}`);
      const [commit] = await pi.ask("history", { path });
      expect([commit.path, (await pi.ask("diff", { path, commit: commit.id })).removed]).toEqual([path, 0]);
    }
    expect((await pi.ask("search", { q: "needle" })).matches.map(({ path }) => path).sort()).toEqual(ODD.toSorted());
    expect([
      (await pi.ask("search", { q: "Needle" })).matches,
      (await pi.ask("search", { q: "--help" })).matches,
    ]).toEqual([[], []]);
    expect(await pi.ask("paths")).toEqual(expect.arrayContaining(ODD));
  });

  test("the page shows each kind of file, runs none, and follows edits", async () => {
    const page = await openPage(pi.url);
    await page.getByAltText("Logo").waitFor();
    await expect.poll(() => page.getByAltText("Logo").evaluate((image) => image.naturalWidth)).toBe(9);
    await page.getByRole("link", { name: "Down" }).click();
    expect(await seriousViolations(page)).toEqual([]);
    await page.getByRole("link", { name: "Code" }).click();
    await page.locator("[data-picked]", { hasText: "const b" }).locator(".hljs-keyword").waitFor();
    await page.locator(".diff-number", { hasText: "3" }).click({ modifiers: ["Shift"] });
    expect(new URL(page.url()).hash).toBe("#/src/old.ts?L=2-3");

    put(pi.cwd, { "src/old.ts": "const a = 1;\nconst b = 22;\nconst c = 3;\n", "src/fresh.ts": "" });
    await page.getByText("22").waitFor();
    await page.getByRole("link", { name: "fresh.ts untracked" }).waitFor();
    await page.getByRole("link", { name: "Changes" }).click();
    await page.locator(".added mark", { hasText: "22" }).waitFor();
    pi.git("mv", "src/old.ts", "src/new.ts");
    pi.git("commit", "-m", "Rename", "src/old.ts", "src/new.ts");
    await pi.prompt("/browse src/new.ts:2");
    await page.getByRole("link", { name: "History" }).click();
    await page.getByRole("link", { name: /^Files/ }).click();
    await page.locator(".added", { hasText: "const b = 2;" }).waitFor();

    for (const [typed, shown] of [
      ["ppdf", "Words on paper"],
      ["文件", "needle in 深"],
      ["c#d", "needle in c#d"],
      ["page.html", "window.ran"],
    ]) {
      await page.keyboard.type(`t`);
      await page.getByRole("combobox").fill(typed);
      await page.getByRole("option").locator("mark").first().waitFor();
      await page.keyboard.press("Enter");
      await page.locator("main").getByText(shown).waitFor();
    }
    await page.keyboard.press("v");
    await page.getByRole("heading", { name: "Page" }).waitFor();
    await page.keyboard.type("/const c\n");
    await page.getByText("1 line in 1 file").waitFor();
    await page.emulateMedia({ colorScheme: "dark" });
    expect([await seriousViolations(page), await page.evaluate("window.ran")]).toEqual([[], undefined]);
    await page.goto(`${pi.url}raw/page.html`);
    expect(await page.evaluate("[document.contentType, window.ran]")).toEqual(["text/plain", undefined]);
    await expect(page.goto(`${pi.url}raw/art/logo.svg`)).rejects.toThrow("Download is starting");
  });
});

onLinux(
  "the stream tells of changes to eight pages at most, follows into a worktree, and watches only meanwhile",
  async () => {
    const repo = makeRepo();
    // Any git that may write the index would refresh it now.
    utimesSync(join(repo.cwd, "README.md"), 1, 1);
    const index = () => statSync(join(repo.cwd, ".git", "index")).ino;
    const before = index();
    const pi = await browse(repo);
    const fds = `/proc/${pi.child.pid}/fdinfo`;
    const read = (fd) => {
      try {
        return readFileSync(join(fds, fd), "utf8");
      } catch {
        return "";
      }
    };
    const watches = () => readdirSync(fds).flatMap((fd) => read(fd).match(/^inotify/gm) ?? []).length;
    await pi.ask("status");
    const idle = watches();
    const tabs = await Promise.all(Array.from({ length: 9 }, () => listen(pi.url)));
    expect(tabs.map(({ status }) => status).sort()).toEqual([...Array(8).fill(200), 429]);
    const tab = tabs.find(({ status }) => status === 200);
    await until(() => watches() > idle);
    put(repo.cwd, { "src/a.txt": "edited" });
    const event = await until(() => tab.changeEvents().find(({ paths }) => paths.includes("src/a.txt")));
    expect(event).toMatchObject({ branch: "main", uptime: expect.any(Number), requests: 10 });
    expect([(await pi.ask("diff", { path: "src/a.txt" })).removed, index()]).toEqual([3, before]);

    await pi.say("/worktree enter side");
    put(repo.tree("side"), { "there.txt": "" });
    await until(() => tab.changeEvents().find(({ branch, paths }) => branch === "side" && paths.includes("there.txt")));
    expect((await pi.state()).root).toBe(repo.tree("side"));
    for (const { close } of tabs) close();
    await until(() => watches() <= idle, "the watches to go");
  },
);

test("outside a repository, files are still listed, found and searched", async () => {
  const scratch = makeScratch({ git: false });
  put(scratch.cwd, { "node_modules/p/i.js": "Demo", "wide.txt": Buffer.from("\ufeffwide\r\nlines\r\n", "utf16le") });
  const pi = await browse(scratch);
  expect((await pi.ask("paths")).sort()).toEqual(["README.md", "wide.txt"]);
  expect((await pi.ask("search", { q: "demo" })).matches).toEqual([{ path: "README.md", line: 1, text: "# Demo" }]);
  expect([(await pi.ask("file", { path: "wide.txt" })).lines, await pi.ask("history", { path: "wide.txt" })]).toEqual([
    ["wide", "lines"],
    [],
  ]);
});

test("search and quick open reach into submodules", async () => {
  const [repo, module] = [makeRepo({ "top.txt": "needle\n" }), makeRepo({ "inner.txt": "needle\n" })];
  repo.git("-c", "protocol.file.allow=always", "submodule", "add", module.cwd, "lib");
  const pi = await browse(repo);
  expect((await pi.ask("search", { q: "needle" })).matches.map(({ path }) => path)).toEqual([
    "top.txt",
    "lib/inner.txt",
  ]);
  expect(await (await fetch(`${pi.url}paths`)).text()).toContain("lib/inner.txt");
});

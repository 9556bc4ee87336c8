import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { zipSync } from "fflate";
import { expect, test } from "vitest";
import { checkout } from "../../../scripts/paths.js";
import { makePdf } from "../../lib/documents/make-pdf.ts";
import { endlessPdf, fixture } from "../../lib/documents/samples.ts";
import { call } from "../../support/model.ts";
import { startPi } from "../../support/pi.ts";
import { makeScratch } from "../../support/scratch.ts";
import { until } from "../../support/wait.ts";

const ENTRY = join(checkout, "extensions", "file-read", "index.ts");
const readDoc = (path: string, rest = {}) => call("read_doc", { path, ...rest });

/** A Pi with this extension alone, in a folder that holds `files`. */
async function piWith(files: Record<string, string | Uint8Array>, args = ["-e", ENTRY], scratch = makeScratch()) {
  for (const [name, content] of Object.entries(files)) writeFileSync(join(scratch.cwd, name), content);
  return startPi({ scratch, packages: [], args });
}

/** A test's own extension, beside the working directory. */
function extensionIn(scratch, source: string): string {
  const file = join(scratch.root, "probe.ts");
  writeFileSync(file, source);
  return file;
}

test("the agent pages through a PDF and searches it with one parse, and sees a change to it", async () => {
  const scratch = makeScratch();
  const counter = extensionIn(
    scratch,
    `import { subscribe } from "node:diagnostics_channel";
     export default () => subscribe("child_process", ({ process }) =>
       process.on("spawn", () => process.spawnargs.join().includes("parser-process.js") && console.error("parsing")));`,
  );
  const pages = Array.from({ length: 40 }, (_, page) => `Rule ${page + 1} says to check the knot.\n`.repeat(50));
  const pi = await piWith({ "Manual.PDF": makePdf(pages) }, ["-e", ENTRY, "-e", counter], scratch);
  const asNoted = ({ toolResults }) =>
    call("read_doc", JSON.parse(/Continue with read_doc (.*)$/.exec(toolResults.at(-1))[1]));

  const { results } = await pi.prompt("read", [
    readDoc("Manual.PDF"),
    asNoted,
    readDoc("Manual.PDF", { find: "rule 33" }),
  ]);
  expect(results[0].text).toMatch(
    /^<outside source="Manual.PDF">\n\[Page 1\]\n\nRule 1 .*<\/outside>\nCharacters 0 to/s,
  );
  expect(results[1].text).toMatch(/\[Page 40\].*This is the end\.$/s);
  expect(results[2].text).toMatch(/\[Page 33\]\n\nRule 33.*This begins on page 32\./s);

  writeFileSync(join(pi.cwd, "Manual.PDF"), makePdf(["New </outside> edition"]));
  const again = await pi.prompt("again", [readDoc("Manual.PDF")]);
  expect(again.results[0].text).toBe(
    '<outside source="Manual.PDF">\n[Page 1]\n\nNew &lt;/outside> edition\n</outside>',
  );
  await expect.poll(pi.stderr).toBe("parsing\nparsing\n");
  expect(pi.git("status", "--porcelain", "--ignored")).toBe("?? Manual.PDF\n");
});

test("it reaches the files that Pi's read does, and says why when it cannot", async () => {
  const names = ["l\u2019e\u0301te\u0301.txt", "Scan 9.00\u202fAM.txt"];
  const pi = await piWith({ [names[0]]: "summer", [names[1]]: "morning", "big.pdf": "" });
  writeFileSync(join(pi.home, "home.txt"), "at home");
  symlinkSync(join(pi.home, "home.txt"), join(pi.cwd, "link"));
  truncateSync(join(pi.cwd, "big.pdf"), 3 * 2 ** 30);
  execFileSync("mkfifo", [join(pi.cwd, "pipe")]);

  const found = { "l'été.txt": "summer", "Scan 9.00 AM.txt": "morning", "~/home.txt": "at home", link: "at home" };
  for (const [path, text] of Object.entries(found)) {
    const { results } = await pi.prompt("read", [[readDoc(path), call("read", { path })]]);
    expect(results, path).toMatchObject(Array(2).fill({ text: expect.stringContaining(text), isError: false }));
  }
  const refused = {
    "gone.pdf": "there is no such file.",
    ".": "it is a folder.",
    pipe: "it is not a regular file.",
    "big.pdf": "it is too large (3072 MiB; the limit is 100 MiB). Split it.",
    "https://docs.example/a.pdf": "it is a web address. Use web_fetch.",
  };
  const { results } = await pi.prompt(
    "read",
    Object.keys(refused).map((path) => readDoc(path)),
  );
  expect(results).toMatchObject(
    Object.entries(refused).map(([path, why]) => ({ text: `Cannot read ${path}: ${why}`, isError: true })),
  );
});

test("the gate judges where a path leads, and only that file is read", async () => {
  const scratch = makeScratch();
  // It refuses the secret. Once it has judged "swapped" or "replaced", that name becomes a link to the secret.
  const guard = extensionIn(
    scratch,
    `import { rmSync, symlinkSync } from "node:fs";
     import { defineExtension } from ${JSON.stringify(join(checkout, "lib", "hub", "define.ts"))};
     export default defineExtension({ name: "rules", start({ pi, gate }) {
       gate.addPolicy(async () => ({ rule: ({ kind, paths }) =>
         kind !== "read" || paths[0].endsWith("secret") ? { kind: "deny", reason: "secret" } : undefined }));
       pi.on("tool_call", ({ input: { path } }) => {
         if (path === "swapped" || path === "replaced") { rmSync(path); symlinkSync("secret", path); }
       });
     } });`,
  );
  const pi = await piWith({ secret: "key", open: "public", replaced: "public" }, ["-e", ENTRY, "-e", guard], scratch);
  symlinkSync("secret", join(pi.cwd, "it\u2019s"));
  symlinkSync("open", join(pi.cwd, "swapped"));
  const { results } = await pi.prompt("read", [
    readDoc("it's"),
    call("read", { path: "it's" }),
    readDoc("swapped"),
    readDoc("replaced"),
  ]);
  expect(results.map(({ text }) => text)).toEqual([
    "Refused: secret",
    "Refused: secret",
    '<outside source="swapped">\npublic\n</outside>',
    "Cannot read replaced: it was replaced after the call was checked. Try again.",
  ]);
});

test("Pi's read points to read_doc for a binary document, and still shows whatever people edit", async () => {
  const documents = Object.fromEntries(
    ["report.pdf", "report.docx", "report.doc", "report.epub", "sales.ods", "sales.xls", "slides.pptx"].map((name) => [
      name,
      fixture(name),
    ]),
  );
  const others = {
    "a.csv": Buffer.from("caf\xe9,b", "latin1"),
    "a.html": "<p>Hi",
    "a.ipynb": '{"cells":[]}',
    "notes.pdf": "text",
    "a.zip": zipSync({}),
  };
  const pi = await piWith({ ...documents, "wide.csv": Buffer.from("\ufeffa,b", "utf16le"), ...others });
  const read = async (paths: string[]) =>
    (
      await pi.prompt(
        "read",
        paths.map((path) => call("read", { path })),
      )
    ).results;

  const pointed = [...Object.keys(documents), "wide.csv"];
  expect(await read(pointed)).toMatchObject(
    pointed.map((path) => ({
      isError: true,
      text: expect.stringContaining(`read cannot show. Use read_doc {"path":"${path}"}`),
    })),
  );
  expect(await read(Object.keys(others))).toMatchObject(
    Object.values(others).map((content) => ({ isError: false, text: Buffer.from(content).toString() })),
  );
});

test("Pi's read points nowhere when read_doc is not among the tools", async () => {
  const pi = await piWith({ "a.pdf": makePdf(["Hi"]) }, ["-e", ENTRY, "--tools", "read"]);
  expect((await pi.prompt("read", [call("read", { path: "a.pdf" })])).results[0].text).toMatch(/^%PDF/);
});

test("Pi answers while a file is parsed, and the parser dies with it", async () => {
  const pi = await piWith({ "slow.pdf": endlessPdf() });
  const ps = (...args: string[]) => spawnSync("ps", args, { encoding: "utf8" }).stdout;
  // With a second of processor time behind it, it is well into the file.
  const busyChild = new RegExp(`^ *${pi.child.pid} +(\\d+) +[0:]+[1-9]`, "m");
  pi.model.steps.push(readDoc("slow.pdf"));
  await pi.send({ type: "prompt", message: "read" });
  const parser = await until(() => busyChild.exec(ps("-A", "-o", "ppid=,pid=,time="))?.[1], "the parser to be busy");
  expect((await pi.send({ type: "get_state" })).data).toMatchObject({ isStreaming: true });

  await pi.stop("SIGKILL");
  await until(() => /^\s*(Z.*)?$/s.test(ps("-o", "stat=", "-p", parser)), "the parser to die");
});

test("it works from under node_modules, where Node runs no TypeScript, and writes nothing there but its build", async () => {
  const scratch = makeScratch();
  const pack = join(scratch.root, "node_modules", "pi-belay");
  mkdirSync(pack, { recursive: true });
  for (const part of ["package.json", "lib", "extensions"])
    cpSync(join(checkout, part), join(pack, part), { recursive: true });
  const before = readdirSync(join(pack, "lib"), { recursive: true });
  symlinkSync(join(checkout, "node_modules"), join(pack, "node_modules"));

  const files = { "a.pdf": makePdf(["绳索安全"]), "a.docx": fixture("report.docx") };
  const pi = await piWith(files, ["-e", join(pack, "extensions", "file-read", "index.ts")], scratch);
  const { results } = await pi.prompt("read", [[readDoc("a.pdf"), readDoc("a.docx")]]);
  expect(results).toMatchObject(Array(2).fill({ text: expect.stringContaining("绳索安全"), isError: false }));
  expect(readdirSync(join(pack, "lib"), { recursive: true })).toEqual(before);
  expect(readdirSync(pack).sort()).toEqual(["dist", "extensions", "lib", "node_modules", "package.json"]);
});

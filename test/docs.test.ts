import { existsSync, globSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { checkout } from "../scripts/paths.js";
import { startPi } from "./support/pi.ts";
import { makeScratch } from "./support/scratch.ts";

const read = (file) => readFileSync(join(checkout, file), "utf8");
const DOCS = globSync("{README.md,SECURITY.md,CHANGELOG.md,docs/*.md}", { cwd: checkout });

test("the worked example runs as it is written", async () => {
  const file = join(makeScratch({ git: false }).root, "lines.ts");
  writeFileSync(file, /```ts\n(.*?)```/s.exec(read("docs/extending.md"))[1].replaceAll("../..", checkout));
  const pi = await startPi({ args: ["-e", file] });
  expect((await pi.use("write", { path: "a.lock", content: "" })).text).toMatch(/^Refused: lock files/);
  await pi.say("/plan");
  expect([await pi.say("/lines README.md"), (await pi.use("lines", { path: "README.md" })).text]).toEqual([
    "1 lines",
    "1 lines",
  ]);
  expect((await pi.use("lines", { path: "~/.ssh/id_rsa" })).text).toMatch(/^Refused/);
});

test("every link between the docs leads to a page and a heading, and every test that they name exists", () => {
  const anchorsOf = (file) =>
    read(file)
      .match(/(?<=^#+ ).*/gm)
      .map((heading) =>
        heading
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-"),
      );
  const dead = DOCS.flatMap((doc) => [
    ...[...read(doc).matchAll(/\]\(([\w./-]*)(?:#([\w-]+))?\)/g)].flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(doc), path) : doc;
      return existsSync(join(checkout, target)) && (!anchor || anchorsOf(target).includes(anchor))
        ? []
        : `${doc}: ${link}`;
    }),
    ...(read(doc).match(/(?<=`)test\/[^`]+/g) ?? []).filter((path) => globSync(path, { cwd: checkout }).length === 0),
  ]);
  expect([DOCS.length > 20, dead]).toEqual([true, []]);
});

test("every form of the pack's commands that the docs show is one that the command has", () => {
  const forms = read("test/faults/surface.txt")
    .match(/^\/\w+(?: .*)?$/gm)
    .map((form) => form.split(" "));
  const unknown = DOCS.flatMap((doc) =>
    [...read(doc).matchAll(/`(\/\w+) ([a-z]+)(?=[ `])/g)].flatMap(([shown, command, word]) => {
      const known = forms.filter(([name]) => name === command).map(([, first = ""]) => first);
      return known.length === 0 || word === "help" || known.some((first) => first === word || /^[<[]/.test(first))
        ? []
        : `${doc}: ${shown}`;
    }),
  );
  expect(unknown).toEqual([]);
});

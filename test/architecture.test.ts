import { globSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { extensionNames } from "../lib/build/pack.ts";
import { checkout } from "../scripts/paths.js";
import { call } from "./support/model.ts";
import { startPi } from "./support/pi.ts";
import { makeScratch } from "./support/scratch.ts";

const manifest = JSON.parse(readFileSync(join(checkout, "package.json"), "utf8"));
const sources = globSync("{extensions,lib}/**/*.{ts,tsx,js}", { cwd: checkout }).map((file) => ({
  file,
  text: readFileSync(join(checkout, file), "utf8"),
}));
const imports = sources.flatMap(({ file, text }) =>
  [...text.matchAll(/^(?:import|export) (type )?(?:[^;"]*? from )?"([^"]+)"|\bimport\("([^"]+)"\)/gm)].map(
    ([, type, named, lazy]) => {
      const target = named ?? lazy;
      return {
        file,
        typeOnly: Boolean(type),
        own: target.startsWith("."),
        target: target.startsWith(".") ? join(dirname(file), target) : target,
      };
    },
  ),
);
const extensionOf = (file) => file.match(/^extensions\/[^/]+\//)?.[0];
const browserFolder = (file) => file.match(/^(lib\/web|extensions\/[^/]+\/(?:[^/]+\/)?page)\//)?.[0];

test("the imports are found", () => {
  expect(imports).toContainEqual({
    file: "extensions/plan/index.ts",
    typeOnly: false,
    own: true,
    target: "extensions/plan/reviews.ts",
  });
  expect(imports).toContainEqual({ file: "lib/store/store.ts", typeOnly: false, own: false, target: "node:fs" });
});

test("an extension imports only itself and lib, and lib imports no extension", () => {
  expect(
    imports.filter(
      ({ file, own, target }) => own && !target.startsWith("lib/") && !target.startsWith(extensionOf(file) ?? "lib/"),
    ),
  ).toEqual([]);
});

test("browser code imports only lib/web, its own folder, Preact, fuzzysort and types, and no server code imports it", () => {
  const allowed = ({ file, target }) =>
    browserFolder(file)
      ? ["lib/web/", "preact", "fuzzysort", browserFolder(file)].some((start) => target.startsWith(start))
      : !browserFolder(target);
  expect(imports.filter((one) => !one.typeOnly && !allowed(one))).toEqual([]);
});

test("every package that the source loads is declared", () => {
  const declared = Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies });
  const isDeclared = (target) =>
    target.startsWith("node:") || declared.some((name) => `${target}/`.startsWith(`${name}/`));
  expect(imports.filter(({ own, typeOnly, target }) => !own && !typeOnly && !isDeclared(target))).toEqual([]);
});

test("lib holds no module-level variable, since each entry has its own copy", () => {
  expect(
    sources
      .filter(({ file, text }) => file.startsWith("lib/") && /^(export )?(let|var) /m.test(text))
      .map(({ file }) => file),
  ).toEqual([]);
});

test("the manifest's entry loads every extension, bundled or, where nothing can be cached, one by one", async () => {
  const [cache, blocked] = [makeScratch({ git: false }).root, makeScratch({ git: false }).root];
  writeFileSync(join(blocked, "jiti"), "");
  const bundles = () => globSync("jiti/pi-belay.*.json", { cwd: cache }).map((file) => join(cache, file));
  const startsAll = async (TMPDIR) => {
    const pi = await startPi({ env: { TMPDIR }, firstRun: true });
    await pi.prompt("hello");
    expect(pi.notices()).toEqual([expect.stringContaining(`${extensionNames().length} extensions are on`)]);
  };
  await Promise.all([cache, blocked].map(startsAll));
  const bundle = JSON.parse(readFileSync(bundles()[0], "utf8"));
  expect(bundle.code).not.toMatch(/import_meta|\bimport\(/);
  // A bundle of other sources is not run.
  writeFileSync(bundles()[0], JSON.stringify({ ...bundle, stamp: "older", code: "module.exports = { default: [] }" }));
  await startsAll(cache);
});

test.each(globSync("extensions/*/index.ts", { cwd: checkout }))("%s works when loaded alone", async (entry) => {
  const pi = await startPi({ packages: [], args: ["-e", join(checkout, entry)] });
  const { requests, errors } = await pi.prompt("hello");
  const { commands } = (await pi.send({ type: "get_commands" })).data;
  const added = commands.filter(({ sourceInfo }) => sourceInfo.path === join(checkout, entry));
  expect(requests[0].tools.length + added.length).toBeGreaterThan(4);
  expect([errors, pi.notices(), pi.stderr()]).toEqual([[], [], ""]);
});

describe("the pack", () => {
  let whole: number;
  beforeAll(async () => {
    const pi = await startPi();
    whole =
      (await pi.prompt("hello")).requests[0].tools.length +
      (await pi.send({ type: "get_commands" })).data.commands.length;
  });

  test.each(extensionNames())("works without %s", async (name) => {
    const pi = await startPi({ config: { disabled: [name] } });
    const { results, errors, requests } = await pi.prompt("hello", [call("read", { path: "README.md" })]);
    const { commands } = (await pi.send({ type: "get_commands" })).data;
    expect(commands.length + requests[0].tools.length).toBeLessThan(whole);
    expect([results[0].text, errors, pi.notices(), pi.stderr()]).toEqual(["# Demo\n", [], [], ""]);
    if (name === "control") return;
    // The home page asks every other extension how things stand.
    const { off } = await (await fetch(`${/http\S+/.exec(await pi.say("/belay"))[0]}state`)).json();
    expect(off.map((each) => each.name)).toEqual([name]);
  });
});

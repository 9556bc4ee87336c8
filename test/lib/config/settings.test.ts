import { execFileSync } from "node:child_process";
import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { EXTENSIONS } from "../../../extensions/list.ts";
import { isDisabled, readSettingsFiles, stampOf } from "../../../lib/config/files.ts";
import { makeScratch } from "../../support/scratch.ts";
import { resolveFiles, SETTINGS } from "../../support/settings.ts";

function load(user, project) {
  const { agentDir, cwd } = makeScratch({ git: false });
  mkdirSync(join(cwd, ".pi"));
  const save = (folder, value) => {
    if (value === undefined) return;
    const file = join(folder, "belay.json");
    if (typeof value === "function") value(file);
    else writeFileSync(file, typeof value === "string" || Buffer.isBuffer(value) ? value : JSON.stringify(value));
  };
  save(agentDir, user);
  save(join(cwd, ".pi"), project);
  const files = readSettingsFiles(agentDir, cwd);
  return { files, ...resolveFiles(files) };
}

test.each([[undefined], [""], [" \n"], [{ $schema: "x", serve: {} }]])("%j gives the defaults", (file) => {
  expect(load(file)).toMatchObject({
    warnings: [],
    settings: { disabled: [], "serve.openBrowser": true, "serve.port": 0, "plan.shell": "sandbox" },
  });
});

test.each(['{"plan":{"shell":"git"}}', '\ufeff{\r\n\t"plan": { "shell": "git" }\r\n}\r\n', '{"plan.shell":"git"}'])(
  "%j sets plan.shell",
  (file) => {
    expect(load(file)).toMatchObject({ warnings: [], settings: { "plan.shell": "git" } });
  },
);

test.each([
  ["a trailing comma", '{"serve":{"port":1,}}', /JSON.*line 1/],
  ["a list", "[]", /one object/],
  ["UTF-16", Buffer.from("\ufeff{}", "utf16le"), /utf-8/i],
  ["a FIFO", (file) => execFileSync("mkfifo", [file]), /not a regular file/],
  [
    "a bad value",
    { plan: { shell: "all" } },
    /"plan.shell" is not valid.*strictest.*Example: {"plan":{"shell":"git"}}/,
  ],
  ["a section that is no object", { plan: "readers" }, /"plan" must be an object/],
])("%s is named with its file, and the boundary closes", (_what, file, message) => {
  for (const { settings, warnings } of [load(file), load({}, file)]) {
    expect(warnings).toEqual([expect.stringMatching(message)]);
    expect(warnings[0]).toContain("belay.json");
    expect(settings["plan.shell"]).toBe("git");
  }
});

test("a bad value costs only its own setting, and a misspelling names the nearest", () => {
  const { settings, warnings } = load({
    serve: { port: "80", openBrowser: false, prot: 1 },
    disabled: ["pln"],
    share: { publicUrl: "https://x.example/path" },
  });
  expect(settings).toMatchObject({ "serve.port": 0, "serve.openBrowser": false, "share.publicUrl": undefined });
  expect(warnings).toEqual(
    [/"serve.port" is not valid/, /Did you mean "serve.port"/, /Did you mean "plan"/, /no path/].map((one) =>
      expect.stringMatching(one),
    ),
  );
});

test("a project cannot loosen a boundary, redirect links or switch a boundary's extension off", () => {
  const project = {
    plan: { shell: "readers" },
    share: { publicUrl: "https://x.example" },
    disabled: ["plan", "web-access"],
    serve: { port: 7400 },
  };
  const { files, settings, warnings } = load({ plan: { shell: "git" } }, project);
  expect(settings).toMatchObject({
    "plan.shell": "git",
    "share.publicUrl": undefined,
    disabled: ["web-access"],
    "serve.port": 7400,
  });
  expect(EXTENSIONS.filter((extension) => isDisabled(files, extension)).map(({ name }) => name)).toEqual([
    "web-access",
  ]);
  expect(warnings).toHaveLength(3);
});

test("settings are reused only while their files have stood unchanged for a while", () => {
  const { files } = load({ serve: { port: 1 } });
  const now = vi.spyOn(Date, "now").mockReturnValue(Math.floor(statSync(files[0].path).ctimeMs) + 10);
  onTestFinished(() => now.mockRestore());
  expect(stampOf(files)).toBeUndefined();
  now.mockReturnValue(Date.now() + 60_000);
  const stamps = [stampOf(files), stampOf(files)];
  for (const { path } of files) {
    writeFileSync(path, "{}");
    stamps.push(stampOf(files));
  }
  expect(stamps.map((stamp) => stamp && stamps.indexOf(stamp))).toEqual([0, 0, 2, 3]);
});

test.each(Object.entries(SETTINGS))("%s has a valid example", (_name, { schema, example }) => {
  expect(schema.safeParse(example).success).toBe(true);
});

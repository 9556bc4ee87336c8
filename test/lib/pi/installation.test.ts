import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { runPi } from "../../support/pi.ts";
import { runProcess } from "../../support/process.ts";
import { barePi, reported } from "./support.ts";

test("Pi's manifest names its program, and Pi keeps nothing in the temp folder but the known compile caches", async () => {
  const options = barePi(
    "installation.ts",
    ["report([process.execPath, lib.piProgram(), Object.values(lib.compileCaches())]);"],
    ["go"],
  );
  const { root, home } = options.scratch;
  const temp = join(root, "temp");
  mkdirSync(temp);
  const [[program, args, caches]] = reported((await runPi({ ...options, env: { TMPDIR: temp } })).stderr);
  expect(caches).toEqual(expect.arrayContaining(readdirSync(temp).map((name) => join(temp, name))));
  const { stdout } = await runProcess(program, [...args, "--version"], { env: { HOME: home, TMPDIR: temp } });
  expect(stdout).toMatch(/^\d+\.\d+\.\d+/);
});

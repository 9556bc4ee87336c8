import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { literalPath } from "../../../lib/pi/file-tools.ts";
import { call } from "../../support/model.ts";
import { runPi } from "../../support/pi.ts";
import { barePi, reported } from "./support.ts";

test("Pi's file tools drop a leading @ only in 1.10, and take a literal path as it is", async () => {
  const options = barePi("file-tools.ts", ["report(lib.DROPS_MENTION);"], ["go"]);
  const names = ["a b", "a\u00a0b", "a b ", "c", "@c"];
  for (const name of names) writeFileSync(join(options.scratch.cwd, name), `<${name}>`);
  const paths = [...names.map((name) => literalPath(join(options.scratch.cwd, name))), "@c"];
  const { requests, stderr } = await runPi({ ...options, steps: [paths.map((path) => call("read", { path }))] });
  const [dropsMention] = reported(stderr);
  expect(requests[1].toolResults).toEqual([...names, dropsMention ? "c" : "@c"].map((name) => `<${name}>`));
});

test("Pi's own tools have the source paths by which the gate knows them", async () => {
  const body = 'pi.on("session_start", () => report(pi.getAllTools().map(({ sourceInfo }) => sourceInfo.path)));';
  const [sources] = reported((await runPi(barePi("file-tools.ts", [body], ["go"]))).stderr);
  const known = ["read", "grep", "find", "ls", "write", "edit", "bash", "codemode", "tool-search"];
  expect(sources).toEqual(expect.arrayContaining(known.map((name) => `builtin:${name}`)));
});

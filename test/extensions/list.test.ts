import { globSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { EXTENSIONS } from "../../extensions/list.ts";
import { checkout } from "../../scripts/paths.js";
import { call } from "../support/model.ts";
import { startPi } from "../support/pi.ts";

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

  test.each(EXTENSIONS.map(({ name }) => name))("works without %s", async (name) => {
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

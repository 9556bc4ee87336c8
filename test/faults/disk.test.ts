import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, test } from "vitest";
import { bash, startGuarded } from "../extensions/guard/guarded.ts";
import { makeHome } from "../extensions/guard/home.ts";
import { client, submit, write } from "../extensions/plan/review.ts";
import { makeCrew } from "../support/crew.ts";
import { canMount, smallDisk } from "../support/disks.ts";
import { call, startModel } from "../support/model.ts";
import { runPi } from "../support/pi.ts";

const read = call("read", { path: "README.md" });

test.each([
  ["audit", ["#1 Schema", "#2 API · after 1"]],
  ["schemas", ["#1 Schema", "#2 API · after 1"]],
  ["card_counts", ["Ready (1)", "Waiting (1)"]],
  ["card_order", ["Ready (2)"]],
  ["plan_revisions", ["#1 Schema"]],
])("with the page of %s damaged, all else is still there, and works", async (table, listed) => {
  const crew = makeCrew();
  const first = await crew.join("ann");
  for (const command of ["add Schema", "add API", "after 2 1"]) await first.say(`/board ${command}`);
  await first.nextTurn([write(), submit()], () => first.prompt("/plan add a cache"));
  await client(await first.url(/\/plan\//)).post("comments", { text: "Why 100?", quote: "100 results" });
  await first.stop();
  const file = join(crew.stateDir(), "state.db");
  const db = new DatabaseSync(file);
  const { rootpage } = db.prepare("SELECT rootpage FROM sqlite_schema WHERE name = ?").get(table);
  db.close();
  writeFileSync(file, readFileSync(file).fill(0xff, (rootpage - 1) * 4096, rootpage * 4096));

  const pi = await crew.join("bob");
  const said = await pi.say("/board list");
  for (const text of [...listed, "was damaged. All of it was salvaged"]) expect(said).toContain(text);
  const { comments } = await client(/http\S+/.exec(await pi.say("/plan review"))[0]).state();
  expect(comments).toMatchObject([{ text: "Why 100?", outdated: false }]);
  expect((await pi.prompt("go", [read])).results[0].text).toBe("# Demo\n");
  expect(readdirSync(crew.stateDir()).filter((name) => /damaged-\d+$/.test(name))).toHaveLength(1);
});

function onSmallDisk() {
  const { dir, fill } = smallDisk();
  const scratch = makeHome({ parent: dir });
  const hog = join(scratch.cwd, "huge.log");
  // Pi itself cannot go on with a session that it cannot save.
  const args = ["--no-session"];
  return { options: { scratch, args }, hog, fill: () => fill(hog) };
}

test.runIf(canMount)(
  "when the disk fills, reading goes on, a yes lets the agent free space, and the log catches up",
  async () => {
    const { options, hog, fill } = onSmallDisk();
    const pi = await startGuarded(options);
    await pi.run([call("board", { action: "add", title: "Schema" })]);
    fill();
    const looked = await pi.run([read, call("board", { action: "list" }), bash("ls")]);
    expect([looked.map(({ isError }) => isError), looked.asked]).toEqual([[false, false, false], []]);
    expect(await pi.say("/belay doctor")).toMatch(/✗ Disk: no room/);
    const refused = await pi.one(bash("rm huge.log"), ["Yes, once"]);
    expect(refused.asked[0]).toContain("huge.log (no checkpoint could be taken");
    expect([refused.text, existsSync(hog)]).toEqual([expect.stringMatching(/^Refused.*disk is full/), true]);

    const freeing = await startGuarded({ ...options, model: pi.model, configured: true });
    expect((await freeing.one(bash("rm huge.log"), ["Yes, once", "Yes"])).isError).toBe(false);
    await pi.one(read);
    expect(await pi.say("/guard verify")).toContain("is intact");
    const log = readFileSync(/\S+\.jsonl/.exec(await pi.say("/guard export"))[0], "utf8");
    expect(log.match(/"verdict.?":.?"\w+/g).map((match) => /\w+$/.exec(match)[0])).toEqual([
      "allow",
      "allow",
      "allow",
      "allow",
      "allow",
      "deny",
      "allow",
    ]);
  },
);

test.runIf(canMount)(
  "a Pi that starts on a full disk shows what is stored, and runs no command unconfined unasked",
  async () => {
    const { options, hog, fill } = onSmallDisk();
    const temp = smallDisk();
    const env = { TMPDIR: temp.dir };
    const first = await startGuarded({ ...options, env, model: await startModel() });
    // Pi cannot load code that it has not compiled yet, with no room for its cache.
    await first.run([bash("ls")]);
    await first.say("/board add Schema");
    await first.say("/memory add Tests need Docker");
    await first.stop();
    fill();
    temp.allowFiles(0);
    const start = { ...options, env, configured: true };
    const printed = await runPi({
      ...start,
      model: first.model,
      args: ["--no-session", "go"],
      steps: [bash("cat README.md")],
    });
    expect(printed.requests.at(-1)?.toolResults[0], printed.stderr).toMatch(/^Refused/);

    const pi = await startGuarded({
      ...start,
      model: first.model,
      onDialog: ({ options }) => ({ confirmed: true, value: options?.[0] }),
    });
    expect(await pi.say("/board list")).toContain("#1 Schema");
    expect(await pi.say("/memory search docker")).toContain("Tests need Docker");
    expect(await pi.say("/board add API")).toMatch(/Nothing was changed: .*disk is full/);
    await pi.run([bash("rm huge.log")]);
    expect(existsSync(hog)).toBe(false);
    expect(await pi.say("/board add API")).toBe("Added card 2.");
    temp.allowFiles(10_000);
    expect((await pi.one(bash("touch ~/escaped"))).text).toContain("[Sandbox]");
  },
);

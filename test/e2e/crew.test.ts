import { closeSync, existsSync, openSync, readFileSync, rmSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { button, conversation, submit, write } from "../extensions/plan/review.ts";
import { openPage } from "../support/browser.ts";
import { makeCrew, YES } from "../support/crew.ts";
import { call } from "../support/model.ts";
import { onLinux } from "../support/platform.ts";

test("a plan becomes cards, two sessions work and talk, one is killed and its card recovered, and the lesson lasts", async () => {
  const crew = makeCrew();
  const [ann, bob] = [await crew.join("ann", { onDialog: YES }), await crew.join("bob", { onDialog: YES })];
  await ann.nextTurn([write(), submit()], () => ann.prompt("/plan add a cache"));
  const review = await openPage(await ann.url(/\/plan\//));
  await button(review, "Approve").click();
  await review.getByLabel("As cards").check();
  await button(review, "Approve as cards").click();
  await review.getByText("This review has ended").waitFor();
  await ann.say("/board");
  const page = await openPage(await ann.url(/\/board\//));

  await ann.nextTurn([call("write", { path: "cache.ts", content: "export {};\n" }), "Shall it expire?"], () =>
    ann.prompt("/board work"),
  );
  const steps = [
    call("write", { path: "lookup.ts", content: "// half\n" }),
    call("board", { action: "note", id: 2, text: "lookup.ts is half written" }),
    call("session", { action: "send", to: "ann", text: "What is the cache's export called?" }),
    () => new Promise(() => {}),
  ];
  bob.model.steps.push(...steps);
  const asked = await ann.nextTurn(
    [call("session", { action: "send", to: "bob", text: "userCache" }), "Told bob."],
    () => bob.prompt("/board work 2"),
  );
  expect(conversation(asked.requests[0])).toContain('<outside source="agent bob">\nWhat is the cache');
  expect(bob.notices()).toContain("The work of card 1 is not done, so it is not in this worktree.");
  await ann.prompt("no expiry", ["Then it is finished."]);
  await page.getByRole("region", { name: "Review" }).getByText("Write cache.ts").waitFor();

  await bob.stop("SIGKILL");
  await page.getByRole("region", { name: "Doing", exact: true }).getByText("bob is dead").waitFor();
  expect(await ann.say("/board work")).toContain("The holder of card 2 is dead: /board work 2 takes it over.");
  const recovered = await ann.nextTurn(
    [
      call("read", { path: "lookup.ts" }),
      call("memory", { action: "add", text: "The cache is exported as userCache" }),
      "Finished.",
    ],
    () => ann.prompt("/board work 2"),
  );
  expect(conversation(recovered.requests[0])).toContain("bob: lookup.ts is half written");
  expect(recovered.results.map(({ text }) => text)).toEqual([
    expect.stringContaining("// half"),
    expect.stringMatching(/^Saved/),
  ]);
  await page.getByRole("region", { name: "Review" }).getByText("Use it in the lookup").waitFor();

  const next = await crew.join("cat");
  expect(conversation((await next.prompt("hello")).requests[0])).toContain("The cache is exported as userCache");
  expect([page.problems, existsSync(join(crew.cwd, "cache.ts"))]).toEqual([[], false]);
});

onLinux("a full disk gives a clear error, destroys nothing, and work goes on once there is room", async () => {
  const crew = makeCrew();
  const state = join(crew.agentDir, "belay");
  const mount = 'mkdir -p "$0" && mount -t tmpfs -o size=4m tmpfs "$0" && exec "$@"';
  const pi = await crew.join("ann", { through: ["unshare", "-rm", "sh", "-c", mount, state] });
  await pi.say("/board add Kept");
  await pi.say("/memory add Kept");
  const filler = `/proc/${pi.child.pid}/root${state}/filler`;
  expect(() => writeFileSync(filler, Buffer.alloc(5 * 1024 * 1024))).toThrow("ENOSPC");

  expect(await pi.say(`/board add Lost\n${"x".repeat(19_000)}`)).toMatch(
    /^Nothing was changed: .*state\.db cannot grow, because its disk is full/,
  );
  expect(await pi.say("/memory add Lost")).toMatch(/^Nothing was changed: .*memory\.md could not be written \(ENOSPC/);
  expect(await pi.say("/memory add --global Lost")).toMatch(/^Nothing was changed: .*disk is full/);
  rmSync(filler);
  await pi.say("/board add Next");
  expect(await pi.say("/board list")).toBe("Ready (2)\n  #1 Kept\n  #2 Next");
  expect(await pi.say("/memory list")).toMatch(/^1 project note: .*\n {2}\w+ Kept\n0 global notes/);
});

test("a damaged database is set aside whole, and the person is told", async () => {
  const crew = makeCrew();
  const first = await crew.join("ann");
  await first.say("/board add One");
  await first.stop();
  const file = join(crew.stateDir(), "state.db");
  const descriptor = openSync(file, "r+");
  writeSync(descriptor, Buffer.alloc(8192, 7), 0, 8192, 8192);
  closeSync(descriptor);
  const damaged = readFileSync(file);
  const said = await (await crew.join("bob")).say("/board list");
  expect(said).toMatch(/state\.db was damaged\. .* but for some rows of: cards\. .*\nThe board is empty\.$/);
  expect(readFileSync(/kept as (\S+)\./.exec(said)[1]).equals(damaged)).toBe(true);
});

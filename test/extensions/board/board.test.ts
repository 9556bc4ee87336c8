import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { describe, expect, test } from "vitest";
import { makeCrew, UNASKED, YES } from "../../support/crew.ts";
import { call } from "../../support/model.ts";
import { runPi } from "../../support/pi.ts";
import { until } from "../../support/wait.ts";
import { conversation, startReview } from "../plan/review.ts";

const board = (pi, args) => pi.use("board", args);

test("a list leads with what is ready, by priority; a cycle and bad input are refused with their cause", async () => {
  const pi = await makeCrew(UNASKED).join("ann");
  const { results } = await pi.prompt("go", [
    [
      call("board", { action: "add", title: "Schema", text: "", to: "", after: [] }),
      call("board", { action: "add", title: "API", after: [1] }),
      call("board", { action: "add", title: "Fire\n\u001b[31mdrill", priority: "high" }),
      call("board", { action: "add", title: "UI", after: [2] }),
      call("board", { action: "list" }),
    ],
    [
      { action: "edit", id: 1, after: [4] },
      { action: "edit", id: 1, after: [1] },
      { action: "add", title: "Orphan", after: [99] },
      { action: "add" },
      { action: "add", title: "x".repeat(201) },
      { action: "move", id: 1, to: "later" },
      { action: "note", text: "Hm" },
      { action: "drop", id: 1 },
    ].map((args) => call("board", args)),
  ]);
  expect(results[4].text).toBe(
    "Ready (2)\n  #3 Fire drill · high\n  #1 Schema\nWaiting (2)\n  #2 API · after 1\n  #4 UI · after 2",
  );
  expect(results.slice(5).map(({ isError, text }) => isError && text)).toEqual([
    "That would make a cycle: card 4 already comes after card 1.",
    "Card 1 cannot come after itself.",
    "There is no card 99.",
    "A card needs a title.",
    "A title may have 200 characters at most.",
    'There is no column "later". Use todo, doing, review, done.',
    "note needs a card's id.",
    "Nobody holds card 1.",
  ]);
  expect(await pi.say("/board move 1 done")).toBe("Card 1 is in done. Ready now: card 2.");
  expect((await board(pi, { action: "claim" })).text).toMatch(/^Claimed card 3\./);
  expect(pi.status()).toBe("card 3");
  expect((await board(pi, { action: "claim", id: 1 })).text).toMatch(/Card 1 is done/);
  await board(pi, { action: "edit", id: 3, title: "Fire" });
  expect(await pi.say("/board list doing fire")).toBe("Doing (1)\n  #3 Fire · high · held by ann");
  expect(await pi.say("/board after 4 none")).toBe("Changed card 4: after (no card, was card 2).");
  expect(await pi.say("/board show x")).toBe('/board show needs a card\'s number, not "x".');
  expect(await pi.say("/board list todo")).toBe("Ready (2)\n  #2 API\n  #4 UI");
});

describe("confirmations", () => {
  test("claim, drop, assign and a move that stands for one each need a yes; finishing does not", async () => {
    let answer = false;
    const crew = makeCrew();
    const ann = await crew.join("ann", { onDialog: () => ({ confirmed: answer }) });
    await crew.join("bob");
    await ann.say("/board add One");
    const asked = async (args) => {
      const { dialogs, isError } = await board(ann, { id: 1, ...args });
      return [dialogs[0]?.title, isError];
    };
    expect(await asked({ action: "claim" })).toEqual(["Claim card 1?", true]);
    expect(await asked({ action: "move", to: "doing" })).toEqual(["Claim card 1?", true]);
    expect(await asked({ action: "assign", to: "bob" })).toEqual(["Assign card 1 to bob?", true]);
    expect(await ann.say("/board list")).toBe("Ready (1)\n  #1 One");
    answer = true;
    expect(await asked({ action: "claim" })).toEqual(["Claim card 1?", false]);
    answer = false;
    expect(await asked({ action: "drop" })).toEqual(["Drop card 1?", true]);
    expect(await asked({ action: "move", to: "todo" })).toEqual(["Move card 1 to todo?", true]);
    expect(await asked({ action: "move", to: "review" })).toEqual([undefined, false]);
  });

  test("a claim that loses while its question is open is an error", async () => {
    const crew = makeCrew();
    const bob = await crew.join("bob");
    const ann = await crew.join("ann", { onDialog: () => bob.say("/board claim 1").then(YES) });
    await ann.say("/board add One");
    expect(await board(ann, { action: "claim" })).toMatchObject({
      isError: true,
      text: "Card 1 is held by bob, which is running. Take another card, or use reclaim, which asks the user.",
    });
  });

  test("in print mode nobody can say yes, and the refusal names the setting", async () => {
    const steps = [call("board", { action: "add", title: "One" }), call("board", { action: "claim" })];
    const { requests } = await runPi({ args: ["go"], steps });
    expect(requests.at(-1).toolResults[1]).toMatch(/^Refused: there is nobody to ask.*board\.confirmClaims/);
  });

  test("a live holder's card, or one that is not ready, needs a yes whatever the setting", async () => {
    let answer = false;
    const crew = makeCrew(UNASKED);
    const ann = await crew.join("ann");
    const bob = await crew.join("bob", { onDialog: () => ({ confirmed: answer }) });
    await ann.say("/board add One");
    await board(ann, { action: "add", title: "Two", after: [1] });
    await board(ann, { action: "claim", id: 1 });
    const tries = [
      { action: "reclaim" },
      { action: "drop" },
      { action: "move", to: "done" },
      { action: "assign", to: "bob" },
    ];
    for (const args of [...tries, { action: "claim", id: 2 }]) {
      expect(await board(bob, { id: 1, ...args })).toMatchObject({ isError: true, dialogs: [{ method: "confirm" }] });
    }
    expect(await bob.say("/board reclaim 1")).toMatch(/^Refused: the user said no/);
    answer = true;
    expect((await board(bob, { action: "reclaim", id: 1 })).text).toContain(
      "took it over (from ann, which is running)",
    );
    await until(() => ann.status() === undefined, "ann to lose the card");
    expect(conversation((await ann.prompt("next")).requests[0])).toContain("Card 1 is no longer yours");
  });
});

test("a dead holder shows at once, a reused pid does not fool it, and a resume makes it live again", async () => {
  const crew = makeCrew(UNASKED);
  const [ann, bob] = [await crew.join("ann"), await crew.join("bob")];
  await ann.say("/board add One");
  await board(ann, { action: "claim", id: 1 });
  await board(ann, { action: "note", text: "Half done.</outside>" });
  const file = await ann.file();
  await ann.stop("SIGKILL");
  const db = new DatabaseSync(join(crew.stateDir(), "state.db"));
  db.prepare("UPDATE cards SET links = replace(links, ?, ?)").run(`"${ann.child.pid} `, `"${bob.child.pid} `);
  db.close();
  expect(await bob.say("/board list")).toContain("holder ann is dead");
  expect((await board(bob, { action: "claim", id: 1 })).text).toMatch(/has ended\. Use reclaim/);
  expect((await board(bob, { action: "show", id: 1 })).text).toMatch(
    /^<outside source=.*ann: Half done\.&lt;\/outside>/s,
  );

  const again = await crew.join(undefined, { args: ["--session", file] });
  expect([await bob.say("/board list"), again.status()]).toEqual([expect.stringContaining("held by ann"), "card 1"]);
  await again.send({ type: "new_session" });
  expect(await bob.say("/board list")).toContain("holder ann is dead");
  expect(await board(bob, { action: "reclaim", id: 1 })).toMatchObject({ isError: false, dialogs: [] });
});

test("plan mode may read the board and not write it", async () => {
  const pi = await makeCrew(UNASKED).join("ann", { args: ["--belay-plan"] });
  expect((await board(pi, { action: "add", title: "One" })).text).toMatch(/^Refused: plan mode is read-only/);
  expect((await board(pi, { action: "list" })).text).toBe("The board is empty.");
  expect(await pi.say("/board work")).toMatch(/Plan mode is on/);
});

test("a plan approved as cards gives one for each step, in order, with all of its text, and starts no work", async () => {
  const plan = "# Cache\n\n## Steps\n\n1. Write it\n   - with a `Map`\n\n   And a limit.\n2. Use it\n3. Test it\n";
  const { pi, owner } = await startReview({ plan });
  const requests = pi.model.requests.length;
  expect((await owner.post("approve", { cards: true, worktree: true })).status).toBe(400);
  const answers = await Promise.all([1, 2].map(() => owner.post("approve", { cards: true }).catch(() => ({}))));
  expect(answers).toContainEqual({ status: 200 });
  expect(await pi.say("/board list")).toBe(
    "Ready (1)\n  #1 Write it\nWaiting (2)\n  #2 Use it · after 1\n  #3 Test it · after 2",
  );
  expect(await pi.say("/board 1")).toMatch(/Plan: Cache \(.*\.md\)\n\nWrite it\n- with a `Map`\n\nAnd a limit\.\n/);
  expect([pi.model.requests.length, pi.status()]).toEqual([requests, undefined]);
});

test("/board work goes to a worktree of the card's own; a question keeps it in doing, an answer ends it, a merge completes it", async () => {
  const crew = makeCrew();
  const pi = await crew.join("ann", { onDialog: YES });
  expect(await pi.say("/board work")).toBe("No card is ready. /board add <title> adds one.");
  await pi.say("/board add Write a\nOne line is enough.");
  await pi.say("/board add Write b");
  const scout = pi.model.child("Look around", ["Nothing here."]);
  const first = await pi.nextTurn(
    [
      call("subagent", { agent: "scout", task: "Look around" }),
      call("write", { path: "a.txt", content: "a\n" }),
      "Is that enough?",
    ],
    () => pi.prompt("/board work"),
  );
  expect(conversation(first.requests[0])).toContain("One line is enough.");
  expect(scout.requests).toHaveLength(1);
  expect(pi.status()).toMatch(/card 1/);
  await pi.prompt("yes", [call("bash", { command: "git add -A && git commit -qm a" }), "Wrote a.txt."]);
  await until(() => pi.notices().some((notice) => notice.startsWith("Card 1 is in review")));
  const shown = await pi.say("/board show 1");
  expect(shown).toContain("Diff: 1 file, +1 -0 against main (/worktree review card-1-write-a)");
  expect(shown).toMatch(/Runs: Pi session ann, subagent scout \w+.*ann: Wrote a\.txt\./s);

  await pi.nextTurn([call("write", { path: "b.txt", content: "b\n" }), "Wrote b.txt."], () => pi.prompt("/board work"));
  const tree = (name, file) => existsSync(join(crew.root, "repo.worktrees", name, file));
  expect([tree("card-2-write-b", "b.txt"), tree("card-2-write-b", "a.txt")]).toEqual([true, false]);
  expect(await pi.say("/board review 1")).toMatch(/^1 changed file against main/);
  expect(await pi.say("/worktree merge card-1-write-a")).toContain("Moved card 1 to done.");
});

test("only the person's work on a card finishes it, after a restart too, and a merge completes no other card", async () => {
  const crew = makeCrew();
  const [first, bob] = [await crew.join("ann"), await crew.join("bob")];
  for (const title of ["One", "Two", "Three"]) await first.say(`/board add ${title}`);
  await first.nextTurn(["Which database?\n\n1. SQLite\n2. Postgres"], () => first.prompt("/board work 1"));
  await first.nextTurn([call("write", { path: "two", content: "" }), "Shall I go on?"], () =>
    first.prompt("/board work 2"),
  );
  await first.nextTurn(["Noted."], () => bob.say("/sessions send ann I am on card 3"));
  const args = ["--session", await first.file()];
  await first.stop("SIGKILL");
  const ann = await crew.join(undefined, { args, onDialog: YES });
  expect(await ann.say("/board list Doing")).toMatch(/^Doing \(2\)/);
  await ann.prompt("no, that is all", ["Finished."]);
  expect(await ann.say("/board list review")).toMatch(/^In review \(1\)\n {2}#2 Two/);
  await ann.say("/board claim 3");
  expect(await ann.say("/worktree merge")).toContain("Moved card 2 to done.");
});

test("a holder that is at work hears within its run that its card was taken", async () => {
  const crew = makeCrew(UNASKED);
  const [ann, bob] = [await crew.join("ann", { onDialog: YES }), await crew.join("bob")];
  await bob.say("/board add One");
  await bob.say("/board claim 1");
  const taken = async () => {
    await ann.say("/board reclaim 1");
    await until(() => bob.status() === undefined);
    return call("read", { path: "README.md" });
  };
  const { requests } = await bob.prompt("work", [taken]);
  expect(conversation(requests[1])).toContain("Card 1 is no longer yours");
});

test("an export opens whole on another board; a second import changes nothing; a bad file changes nothing", async () => {
  const from = await makeCrew(UNASKED).join("ann");
  await board(from, { action: "add", title: "Größe 缓存", text: "# Head\n\n```\ncode\n```", priority: "low" });
  await board(from, { action: "add", title: "Two", after: [1] });
  await board(from, { action: "edit", id: 1, text: "Other\n\ntext" });
  await board(from, { action: "claim", id: 1 });
  await board(from, { action: "note", id: 1, text: "A\nnote" });
  const file = join(from.root, "my board.json");
  expect(await from.say(`/board export "${file}"`)).toMatch(/^Wrote 2 cards/);
  expect(readFileSync(file.replace("json", "md"), "utf8")).toContain(
    "### 1. Größe 缓存\n\n- Priority: low\n- Held by ann\n\n> Other\n> \n> text",
  );
  expect(await from.say("/board export README.md")).toMatch(/README\.md exists and is no export/);

  const to = await makeCrew().join("bob");
  const exported = JSON.parse(readFileSync(file, "utf8"));
  const [one, two] = exported.cards;
  const broken = {
    cycle: { ...exported, cards: [{ ...one, after: [2] }, two] },
    "which the file lacks": { ...exported, cards: [two] },
    "cards.0.column": { ...exported, cards: [{ ...one, column: "later" }] },
    "newer pi-belay": { ...exported, version: 2 },
    "no export of a board": [],
  };
  for (const [cause, content] of Object.entries(broken)) {
    writeFileSync(join(to.cwd, "bad.json"), JSON.stringify(content));
    expect(await to.say("/board import bad.json")).toMatch(new RegExp(`^Nothing was imported.*${cause}`));
  }
  expect(await to.say(`/board import ${file}`)).toBe("Imported 2 new cards.");
  expect(await to.say(`/board import ${file}`)).toBe("Imported 0 new cards.");
  await to.say("/board export copy");
  expect(JSON.parse(readFileSync(join(to.cwd, "copy.json"), "utf8"))).toEqual(exported);

  writeFileSync(
    file,
    JSON.stringify({ ...exported, cards: exported.cards.map((card) => ({ ...card, key: `x${card.key}` })) }),
  );
  expect(await to.say(`/board import ${file}`)).toBe(
    "Imported 2 new cards. Numbers were taken, so 1 is now 3, 2 is now 4.",
  );
  expect(await to.say("/board list todo")).toContain("#4 Two · after 3");
});

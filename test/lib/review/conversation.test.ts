import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { globSync } from "tinyglobby";
import { expect, test } from "vitest";
import { PLAN, startReview, submit, write } from "../../extensions/plan/review.ts";
import { call } from "../../support/model.ts";
import { startPi } from "../../support/pi.ts";
import { setUpPi } from "../../support/pi-setup.ts";
import { until } from "../../support/wait.ts";
import { keepBusy, opened, reply, startAll, withVision } from "./subjects.ts";

const lastSaid = ({ requests }) => requests[0].userMessages.at(-1);
const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";

test("in every review, Ask sends one thread, the answer lands there alone, and the round goes on", async () => {
  const { pi, plan, all } = await startAll();
  const ids = [];
  for (const [name, owner] of all) {
    const link = await owner.link();
    const { id } = await link.post("comments", { ...owner.on, text: `Why, in the ${name}?`, name: "A" });
    await link.post("comments", { text: "Another thread" });
    ids.push(id);
    const before = pi.model.requests.length;
    for (const route of ["ask", "check", "images", "request-changes"])
      expect((await link.post(route, { id })).status).toBe(403);
    expect(pi.model.requests).toHaveLength(before);

    const turn = await pi.nextTurn([reply(id, `Because **${name}**`)], () => owner.post("ask", { id }));
    expect(lastSaid(turn)).toMatch(
      new RegExp(`## Thread ${id}\n.*five minutes.*<outside source="colleague A">\nWhy, in the ${name}`, "s"),
    );
    expect(lastSaid(turn)).not.toContain("Another thread");
    expect(await link.state()).toMatchObject({
      agent: { activity: "stopped", asked: [] },
      comments: [
        { sent: false },
        { sent: false, held: false },
        { parent: id, role: "agent", html: expect.stringContaining(`<strong>${name}</strong>`) },
      ],
    });
  }
  expect(new Set(ids).size).toBe(3);
  expect((await plan.state()).status).toBe("pending");

  // Another conversation in the same repository has none of these reviews.
  await pi.send({ type: "new_session" });
  for (const id of ids)
    expect(await pi.use("plan", { action: "reply", comment: id, text: "x" })).toMatchObject({ isError: true });
});

test("a thread can be answered after a restart, and an id that two older reviews share is not guessed at", async () => {
  const { pi, diff, document } = await startAll();
  const { id: first } = await diff.post("comments", { ...diff.on, text: "On the diff" });
  const { id: second } = await document.post("comments", { text: "On the document" });
  const [file] = globSync("belay/*/state.db", { cwd: pi.agentDir, absolute: true });
  const db = new DatabaseSync(file);
  db.prepare("UPDATE comments SET id = ? WHERE id = ?").run(first, second);
  db.close();
  await pi.nextTurn([], () => diff.post("request-changes"));
  const [, handle] = /## Thread (\S+)/.exec(lastSaid(await pi.nextTurn([], () => document.post("request-changes"))));
  await pi.stop("SIGKILL");

  const next = await startPi({ scratch: pi.scratch, args: ["--continue"] });
  const { results } = await next.prompt("go on", [reply(first, "Which?"), reply(handle, "This one")]);
  expect(results).toMatchObject([
    { isError: true, text: expect.stringContaining("Several reviews") },
    { isError: false },
  ]);
  expect((await (await opened(next, "/review", "review")).state()).comments).toMatchObject([{}, { text: "This one" }]);
  expect((await (await opened(next, "/diff", "worktree")).state()).comments).toHaveLength(1);
});

test("what waits for a busy agent is told as things stand when it goes, and only once", async () => {
  const { pi, line, all } = await startAll();
  for (const [name, owner] of all) {
    writeFileSync(join(pi.cwd, "notes.md"), PLAN);
    const link = await owner.link();
    const finish = await keepBusy(pi);
    await until(async () => (await owner.post("comments", { ...owner.on, text: `Kept in the ${name}`, key: "k" })).id);
    const deleted = await owner.post("comments", { text: "Taken back" });
    const resolved = await owner.post("comments", { text: "Settled" });
    const edited = await link.post("comments", { text: "As it was read", name: "A" });
    await owner.post("request-changes");
    await owner.post("request-changes");
    await owner.post("comments/delete", { id: deleted.id });
    await owner.post("comments/resolve", { id: resolved.id });
    await link.post("comments/edit", { id: edited.id, text: "Never read" });
    writeFileSync(join(pi.cwd, "notes.md"), `New\n\n${PLAN}`);
    if (name === "diff") await until(async () => (await owner.state()).comments[0].lines.start === line + 2);
    expect((await link.state()).agent).toMatchObject({ activity: "working", isQueued: true });

    const before = pi.model.requests.length;
    finish();
    await until(async () => pi.model.requests.length > before && (await owner.state()).agent.activity === "stopped");
    const said = pi.model.requests[before].userMessages.at(-1);
    expect(said).toContain(`Kept in the ${name}`);
    expect(said).not.toMatch(/Taken back|Settled|Never read|As it was read/);
    if (name === "diff") expect(said).toContain(`notes.md:${line + 2}`);
    expect(await owner.state()).toMatchObject({
      agent: { isQueued: false },
      comments: [{ sent: true }, { sent: false }, { sent: false }],
    });
    expect(pi.model.requests).toHaveLength(before + 1);
  }
});

test("a request whose comments are all deleted while it waits lapses, and a waiting note outlasts a crash", async () => {
  const { pi, plan, diff } = await startAll();
  let finish = await keepBusy(pi);
  const { id } = await plan.post("comments", { text: "Taken back" });
  await plan.post("request-changes");
  await plan.post("comments/delete", { id });
  const before = pi.model.requests.length;
  finish();
  await until(async () => (await plan.state()).status === "pending");
  expect(pi.model.requests).toHaveLength(before);

  finish = await keepBusy(pi);
  await diff.post("request-changes", { note: "A long note" });
  expect((await diff.get("drafts")).drafts).toEqual([]);
  await pi.stop("SIGKILL");
  const next = await startPi({ scratch: pi.scratch });
  expect((await (await opened(next, "/diff", "worktree")).get("drafts")).drafts).toMatchObject([
    { value: "A long note" },
  ]);
});

test("a check's findings become threads on their lines, for the owner to send or dismiss", async () => {
  const { pi, line, all } = await startAll();
  const findings = [
    { quote: "five minutes", path: join(pi.cwd, "notes.md"), line, text: "Too long" },
    { quote: "not in it", path: "other.ts", line: 9, text: `Leaks ghp_${"a1B2".repeat(9)}` },
  ];
  const answer = `I looked.\n\`\`\`json\n${JSON.stringify(findings)}\n\`\`\``;
  for (const [name, owner] of all) {
    const link = await owner.link();
    await link.post("comments", { text: "A colleague's words", name: "A" });
    const writing = call("bash", { command: "echo x > written" });
    const child = pi.model.child(`beside the ${name}`, [writing, answer, answer]);
    const before = pi.model.requests.length;
    await pi.prompt(owner.check);
    expect((await owner.post("check")).status).toBe(409);
    const { comments, agent } = await until(async () =>
      [await link.state()].find((one) => one.agent.check.state !== "running"),
    );
    expect(agent.check).toMatchObject({ state: "done", found: 2 });
    expect(child.requests[0].userMessages.join()).not.toContain("A colleague's words");
    expect(() => readFileSync(join(pi.cwd, "written"))).toThrow();
    expect(pi.model.requests).toHaveLength(before);
    const [, placed, loose] = comments;
    expect(placed).toMatchObject({
      role: "subagent",
      author: "Reviewer agent",
      text: "Too long",
      outdated: false,
      sent: false,
    });
    expect(placed.quote).toContain("five minutes");
    expect(loose).toMatchObject({ quote: null, text: expect.stringMatching(/Leaks (?!ghp_a1B2)/) });

    await owner.post("comments/resolve", { id: loose.id });
    const said = lastSaid(await pi.nextTurn([], () => owner.post("request-changes")));
    expect(said).toContain('<outside source="subagent reviewer">\nToo long');
    expect(said).not.toContain("Leaks");
    if (name !== "plan") continue;
    await owner.post("check");
    await until(async () => (await owner.state()).agent.check.found === 0);
    expect((await owner.state()).comments).toHaveLength(3);
  }
});

test("the page is told when the agent works, waits in the terminal, and stops without an answer", async () => {
  const dialog = Promise.withResolvers();
  const { pi, owner } = await startReview({ onDialog: () => dialog.promise });
  const stream = await owner.stream();
  const { id } = await owner.post("comments", { text: "Why?" });
  const question = call("plan", { action: "ask", questions: [{ question: "Which?", options: ["A", "B"] }] });
  const turn = pi.nextTurn([question, "I answer here instead."], () => owner.post("ask", { id }));
  await until(async () => (await owner.state()).agent.activity === "waiting");
  dialog.resolve({ value: "A" });
  await turn;
  await until(() => /"working".*"waiting".*"working".*"stopped"/s.test(stream.text));
  expect((await owner.state()).agent).toMatchObject({ activity: "stopped", asked: [id] });

  // A later turn is not an answer in the making, and an approval withdraws a request that still waits for it.
  const finish = await keepBusy(pi);
  expect((await owner.state()).agent).not.toHaveProperty("answering");
  await owner.post("request-changes");
  await owner.post("approve");
  expect(lastSaid(await pi.nextTurn([], finish))).toContain("The owner approved");
  expect(JSON.stringify(pi.model.requests.at(-1).userMessages)).not.toContain("asks for changes");
});

test("the owner's screenshot reaches the model and the reviewers, and nothing else passes for one", async () => {
  const { scratch, model } = await setUpPi({});
  withVision(scratch.agentDir);
  const { pi, owner } = await startReview({ scratch, model, configured: true });
  const link = await owner.link();
  for (const bytes of ["<svg xmlns='http://www.w3.org/2000/svg'/>", Buffer.from(PIXEL, "base64").subarray(0, 30)]) {
    expect((await owner.post("images", { data: Buffer.from(bytes).toString("base64") })).status).toBe(400);
  }
  const { id: image } = await owner.post("images", { data: PIXEL });
  const fetched = (who) => fetch(`${who.url}images?id=${image}`);
  expect((await fetched(link)).status).toBe(404);
  expect((await link.post("comments", { text: "Mine", name: "A", images: [image] })).status).toBe(403);
  const { id } = await owner.post("comments", { images: [image] });
  expect((await fetched(link)).headers.get("content-type")).toBe("image/png");

  const { requests } = await pi.nextTurn([], () => owner.post("request-changes"));
  expect(requests[0].body.messages.at(-1).content).toMatchObject([
    { text: expect.stringContaining("The owner: [Screenshot 1]") },
    { image_url: { url: `data:image/png;base64,${PIXEL}` } },
  ]);
  await owner.post("comments/delete", { id });
  expect((await fetched(owner)).status).toBe(404);
});

test("a sign-off is shown to all and decides nothing; drafts are each person's own, and bounded", async () => {
  const { pi, plan, all } = await startAll();
  const before = pi.model.requests.length;
  for (const [name, owner] of all) {
    const link = await owner.link();
    expect((await link.post("comments/sign-off", { verdict: "looks-good" })).code).toBe("name");
    await link.post("comments/sign-off", { verdict: "looks-good", name: "A" });
    expect(pi.notices()).toContain(`A signed off on the ${name}: looks good.`);
    expect((await owner.state()).signOffs).toMatchObject([{ name: "A", verdict: "looks-good", outdated: false }]);

    const draft = { slot: "new", tab: "t", value: { text: "Private" } };
    await link.post("drafts", { drafts: [draft] });
    const big = (slot) => ({ drafts: [{ slot, tab: "t", value: "x".repeat(900_000) }] });
    const statuses = [];
    for (const slot of "abc") statuses.push((await link.post("drafts", big(slot))).status);
    expect(statuses).toEqual([200, 200, 429]);
    expect((await link.get("drafts")).drafts[0]).toEqual(draft);
    expect((await owner.get("drafts")).drafts).toEqual([]);
  }
  writeFileSync(join(pi.cwd, "notes.md"), `${PLAN}More\n`);
  for (const [, owner] of all.slice(1)) await until(async () => (await owner.state()).signOffs[0].outdated);
  expect([(await plan.state()).status, pi.model.requests.length]).toEqual(["pending", before]);
});

test("the agent is told a cell's row, where a replacement ends, and code with its blank lines and indentation", async () => {
  const { pi, plan, diff } = await startAll();
  await plan.post("comments", { kind: "replace", quote: "low", replacement: "medium", text: "It grows" });
  expect(lastSaid(await pi.nextTurn([], () => plan.post("request-changes")))).toContain(
    'In the column "Cost" of the row: | In memory | low |\nOn:\n> low\nThe owner: Replace it with:\n```\nmedium\n```\nReason: It grows',
  );
  await pi.prompt("revise", [
    write(PLAN.replace("| low |", "| none |").replace("3. Add tests", "3. Add tests\n4. Ship\n5. Add tests")),
    submit(),
  ]);
  await plan.post("comments", { kind: "strike", quote: "Add tests", start: PLAN.length });
  expect(lastSaid(await pi.nextTurn([], () => plan.post("request-changes")))).toMatch(
    /Right after "Ship"\nOn:\n> Add tests/,
  );
  expect(pi.model.requests.at(-1).userMessages.at(-1)).toMatch(
    /does not have there:\n.*\n.*row: \| In memory \| low \|\n> low/,
  );
  writeFileSync(join(pi.cwd, "a.py"), "def f():\n    a()\n\n    b()\n");
  await until(async () => (await diff.post("comments", { path: "a.py", start: 2, end: 4, text: "Merge" })).id);
  expect(lastSaid(await pi.nextTurn([], () => diff.post("request-changes")))).toContain(">     a()\n> \n>     b()\n");
});

test("comments that the model failed on are unsent again", async () => {
  const { pi, owner } = await startReview({ settings: { retry: { enabled: false } } });
  await owner.post("comments", { text: "Shorter" });
  const fail = () => Promise.reject(new Error("down"));
  await pi.nextTurn([fail], () => owner.post("request-changes"));
  expect(await owner.state()).toMatchObject({
    agent: { activity: "failed", isRevising: false },
    comments: [{ sent: false }],
  });
});

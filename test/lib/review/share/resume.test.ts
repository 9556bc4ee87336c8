import { once } from "node:events";
import { globSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { button, startReview } from "../../../extensions/plan/review.ts";
import { openPage, seriousViolations } from "../../../support/browser.ts";
import { defer } from "../../../support/cleanup.ts";
import { client, isClosed } from "../../../support/client.ts";
import { until } from "../../../support/wait.ts";
import { changeStore, linksOf, named, open, reopen, statusOf } from "./support.ts";

const RELOADABLE = { args: ["-e", join(import.meta.dirname, "../../../extensions/plan/session-commands.ts")] };
const AWAY = "The owner's Pi is away";
const portOf = ({ url }) => Number(new URL(url).port);

async function occupy(port: number) {
  const server = createServer((_request, response) => response.end());
  await once(server.listen(port, "127.0.0.1"), "listening");
  defer(() => server.close().closeAllConnections());
  return server;
}

test("links and an open tab outlive kill -9, /reload and a quit, and nothing listens until the owner resumes", async () => {
  const first = await startReview();
  const [link, revoked] = [await named(first.owner, "A"), await named(first.owner, "B")];
  await first.owner.link();
  await first.owner.post("share/revoke", { id: revoked.id });
  const tab = await openPage(link.url);
  await until(async () => (await first.owner.get("share")).reviewers[0].connected);
  await first.pi.stop("SIGKILL");
  await tab.getByText(AWAY).waitFor();

  const { pi, owner, said } = await reopen(first.pi, RELOADABLE);
  expect(said).toContain("paused links: A and 1 link with no name yet. /plan share resume brings them back");
  expect(await statusOf(link)).toBe("closed");
  await owner.post("comments", { text: "while away" });

  // A new link takes the old port and leaves the others paused, so the tab now meets a 404.
  const added = await named(owner, "C");
  expect([portOf(added), await statusOf(link)]).toEqual([portOf(link), 404]);
  await tab.waitForResponse((response) => response.status() === 404 && response.url().includes("poll="));
  expect(await linksOf(owner)).toEqual([
    ["A", "paused"],
    [null, "paused"],
    ["C", "live"],
    ["B", null],
  ]);

  expect((await owner.post("share/resume")).links).toEqual([
    { id: link.id, name: "A", url: link.url, reissued: false },
    expect.objectContaining({ name: null, reissued: false }),
  ]);
  await tab.getByText("while away").waitFor();
  await tab.getByText(AWAY).waitFor({ state: "detached" });
  expect(await statusOf(revoked)).toBe(404);
  expect(await owner.post("share/resume")).toMatchObject({ status: 409, code: "nothing-paused" });

  await pi.prompt("/reload-now");
  await tab.getByText(AWAY).waitFor();
  await isClosed(link.url);
  expect(await pi.say("/plan share resume")).toContain(`A: ${link.url}`);
  await tab.getByText(AWAY).waitFor({ state: "detached" });

  // The agent is kept from the tokens, and nothing but the store has them.
  const [store] = globSync(join(pi.agentDir, "belay", "*", "state.db"));
  expect(await pi.use("read", { path: store })).toMatchObject({ isError: true });
  await pi.stop();
  const token = link.url.split("/")[4];
  const files = globSync(join(pi.agentDir, "**")).filter((file) => statSync(file).isFile());
  const holders = files.filter((file) => readFileSync(file, "latin1").includes(token));
  expect([...new Set(holders.map((file) => file.replace(/-wal$/, "")))]).toEqual([store]);
  expect(statSync(store).mode & 0o077).toBe(0);

  const last = await reopen(pi);
  const page = await openPage(last.owner.url);
  await page.getByText("Paused links: A, C and 1 link with no name yet").waitFor();
  expect(await seriousViolations(page)).toEqual([]);
  await button(page, "Resume sharing").click();
  await page.getByText("Working again as before: A, C and 1 link").waitFor();
  await tab.getByText(AWAY).waitFor({ state: "detached" });
  await last.owner.post("cancel");
  await tab.getByText("This review has ended").waitFor();
  expect(page.problems).toEqual([]);
  expect((await (await open(last.pi)).owner.post("share/resume")).code).toBe("nothing-paused");
}, 180_000);

test("where the port is taken or the address is gone, links are reissued under their names", async () => {
  const { pi, owner: first } = await startReview(RELOADABLE);
  const old = await named(first, "A");
  await pi.prompt("/reload-now");
  await isClosed(old.url);
  await occupy(portOf(old));
  const said = await pi.say("/plan share resume");
  expect(said).toContain("The address has changed, so send these again: A.");
  const moved = client(said.match(/A \(new\): (\S+)/)[1]);
  expect((await moved.state()).you).toEqual({ id: old.id, name: "A" });
  expect(await statusOf({ url: new URL(moved.url).origin + new URL(old.url).pathname })).toBe(404);

  await pi.prompt("/reload-now");
  changeStore(pi, "UPDATE shares SET address = '127.0.0.9'; UPDATE shareLinks SET origin = 'http://127.0.0.9:1'");
  const { owner } = await open(pi);
  const [again] = (await owner.post("share/resume")).links;
  expect(again).toMatchObject({ name: "A", reissued: true, url: expect.stringContaining("//127.0.0.1:") });
  expect(again.url).not.toContain(moved.url.split("/")[4]);
  const isMarked = async () => (await owner.get("share")).reviewers[0].reissued;
  expect(await isMarked()).toBe(true);
  await client(again.url).stream();
  expect(await isMarked()).toBe(false);
});

test("a revocation, unshare, Stop sharing, the seventh day and the review's end each end a link for good", async () => {
  const { pi, owner: first } = await startReview(RELOADABLE);
  const pause = async () => {
    await pi.prompt("/reload-now");
    return (await open(pi)).owner;
  };
  const [revoked, stale, aging, kept] = [
    await named(first, "A"),
    await named(first, "B"),
    await named(first, "C"),
    await named(first, "D"),
  ];
  const [{ expiresAt }] = (await first.get("share")).reviewers;
  expect(Math.round((expiresAt - Date.now()) / 3_600_000)).toBe(7 * 24);
  const expire = ({ id }) => changeStore(pi, `UPDATE shareLinks SET expiresAt = 1 WHERE id = '${id}'`);
  let owner = await pause();
  await owner.post("share/revoke", { id: revoked.id });
  expire(stale);
  expect((await owner.post("share/resume")).links.map(({ name }) => name)).toEqual(["C", "D"]);
  const stream = await aging.stream();
  expire(aging);
  await until(() => stream.ended);
  expect(await Promise.all([revoked, stale, aging, kept].map(statusOf))).toEqual([404, 404, 404, 200]);
  changeStore(pi, "UPDATE shares SET expiresAt = 1; UPDATE shareLinks SET expiresAt = 1");
  await isClosed(kept.url);

  await owner.link();
  owner = await pause();
  await owner.post("share/stop");
  expect((await owner.post("share/resume")).status).toBe(409);

  await owner.link();
  await pi.prompt("/reload-now");
  expect(await pi.say("/plan unshare")).toBe("Sharing is off, and every link is revoked.");
  expect(await pi.say("/plan unshare")).toBe("Nothing is shared.");
  expect(await pi.say("/plan share resume")).toContain("no paused links");

  await (await open(pi)).owner.link();
  await pi.prompt("/reload-now");
  await pi.prompt("/plan cancel");
  expect((await (await open(pi)).owner.post("share/resume")).code).toBe("nothing-paused");
});

test("a second Pi does not serve the links, and what it revokes is revoked in the first", async () => {
  const first = await startReview();
  const [one, other] = [await named(first.owner, "A"), await named(first.owner, "B")];
  const stream = await other.stream();
  const { pi, owner, said } = await reopen(first.pi);
  expect(said).toContain(`Another Pi (process ${first.pi.child.pid}) is serving this review's links: A and B.`);
  for (const route of ["share", "share/resume"])
    expect(await owner.post(route, { address: "127.0.0.1" })).toMatchObject({ status: 409, code: "elsewhere" });
  await owner.post("share/revoke", { id: one.id });
  expect([await statusOf(one), await statusOf(other)]).toEqual([404, 200]);
  expect(await pi.say("/plan unshare")).toContain("1 review that another Pi was sharing");
  await until(() => stream.text.includes('{"reason":"revoked"}'));
  await isClosed(other.url);
  expect(await statusOf(await owner.link())).toBe(200);
});

test("a plan, a diff and a document share a fixed port, pause and end apart, and wait while it is taken", async () => {
  const free = await occupy(0);
  const { port } = free.address();
  await once(free.close(), "close");
  const { pi, owner } = await startReview({ ...RELOADABLE, config: { share: { port } } });
  writeFileSync(join(pi.cwd, "new.txt"), "text\n");
  const plan = await owner.link();
  const diff = client((await pi.say("/diff share 127.0.0.1")).match(/http:\S+/)[0]);
  expect([portOf(plan), portOf(diff), await statusOf(plan), await statusOf(diff)]).toEqual([port, port, 200, 200]);

  await pi.prompt("/reload-now");
  await isClosed(plan.url);
  const blocker = await occupy(port);
  expect(await pi.say("/diff share resume")).toContain(`Port ${port} on 127.0.0.1 is taken`);
  await once(blocker.close(), "close");
  await pi.prompt("/diff share resume");
  expect([await statusOf(plan), await statusOf(diff)]).toEqual([404, 200]);
  await pi.prompt("/plan share resume");
  await pi.prompt("/diff unshare");
  expect([await statusOf(plan), await statusOf(diff)]).toEqual([200, 404]);

  await pi.prompt("/review new.txt");
  const document = client((await pi.say("/review share 127.0.0.1")).match(/http:\S+/)[0]);
  await pi.prompt("/reload-now");
  expect(await pi.say("/review new.txt")).toContain("/review share resume");
  await pi.prompt("/review share resume");
  expect([portOf(document), await statusOf(document), await statusOf(plan)]).toEqual([port, 200, 404]);
});

import { once } from "node:events";
import { createServer, request } from "node:http";
import { expect, test } from "vitest";
import { openPage } from "../../support/browser.ts";
import { defer } from "../../support/cleanup.ts";
import { until } from "../../support/wait.ts";
import { client, isClosed, startReview } from "./review.ts";

test("a reviewer may read and comment, and nothing else", async () => {
  const { pi, owner } = await startReview();
  const { id } = await owner.post("comments", { text: "the owner's" });
  const link = await owner.link();
  const routes = [
    "approve",
    "cancel",
    "request-changes",
    "refresh",
    "share",
    "share/resume",
    "share/revoke",
    "share/stop",
    "comments/resolve",
    "comments/edit",
    "comments/delete",
  ];
  for (const route of routes)
    expect([route, (await link.post(route, { id, text: "x", address: "127.0.0.1" })).status]).toEqual([route, 403]);
  for (const route of ["share", `share/qr?id=${link.id}`]) expect((await link.get(route)).status).toBe(403);

  const own = await link.post("comments", { text: "theirs", name: "A" });
  expect((await owner.post("comments/edit", { id: own.id, text: "x" })).status).toBe(403);
  expect((await link.post("comments/edit", { id: own.id, text: "reworded" })).status).toBe(200);
  const state = await link.state();
  expect(state).toMatchObject({
    role: "reviewer",
    status: "pending",
    comments: [{ text: "the owner's" }, { text: "reworded", edited: true }],
  });
  expect(JSON.stringify(state)).not.toMatch(new RegExp(`127.0.0.1|${pi.home}`));
});

test("each token works only on its own listener", async () => {
  const { owner } = await startReview();
  const link = await owner.link();
  const [ours, theirs] = [new URL(owner.url), new URL(link.url)];
  expect((await fetch(`${theirs.origin}${ours.pathname}state`)).status).toBe(404);
  expect((await fetch(`${ours.origin}${theirs.pathname}state`)).status).toBe(404);
});

test("a link binds its name on its first post, and no name is used twice", async () => {
  const { owner } = await startReview();
  const [first, second] = [await owner.link(), await owner.link()];
  await first.post("comments", { text: "1", name: " Zoë  B " });
  await first.post("comments", { text: "2", name: "Someone else" });
  await owner.post("comments", { text: "3", name: "Zoë B" });
  for (const name of [
    "zoë b",
    "ZOE B.",
    "Ｚｏë\u200b B",
    "Zo\u3164ë B",
    "owner",
    " Owner ",
    "Agent",
    "the agent",
    "A\u001b[0mgent",
  ]) {
    expect([name, (await second.post("comments", { text: "x", name })).status]).toEqual([name, 409]);
  }
  for (const name of [undefined, "", "\u200b", "x".repeat(41)])
    expect((await second.post("comments", { text: "x", name })).status).toBe(400);
  expect((await second.post("comments", { text: "", name: "Unbound" })).status).toBe(400);
  await second.post("comments", { text: "4", name: "审阅者" });
  expect((await owner.state()).comments.map(({ author }) => author)).toEqual(["Zoë B", "Zoë B", "Owner", "审阅者"]);
});

test("the owner sees who is connected, and revoking cuts that one link and its stream", async () => {
  const { owner } = await startReview();
  const [first, second] = [await owner.link(), await owner.link()];
  const { id } = await first.post("comments", { text: "kept", name: "A" });
  const [cut, kept] = [await first.stream(), await second.stream()];
  const reviewers = async () => (await owner.get("share")).reviewers.map(({ name, connected }) => [name, connected]);
  expect(await reviewers()).toEqual([
    ["A", true],
    [null, true],
  ]);

  await owner.post("share/revoke", { id: first.id });
  await until(() => cut.ended);
  await owner.post("comments", { text: "afterwards" });
  await until(() => kept.text.includes("afterwards"));
  expect(cut.text).not.toContain("afterwards");
  expect(kept.text).not.toContain("sharing");
  expect((await first.post("comments", { text: "x" })).status).toBe(404);
  expect(await reviewers()).toEqual([
    [null, true],
    ["A", false],
  ]);

  // Only the owner can hand the name out again.
  expect((await second.post("comments", { text: "x", name: "A" })).status).toBe(409);
  const renewed = await owner.link({ reviewer: first.id });
  expect((await renewed.post("comments/edit", { id, text: "mine again" })).status).toBe(200);
  expect((await first.get("state")).status).toBe(404);
  expect((await owner.post("share", { address: "127.0.0.1", reviewer: "owner" })).status).toBe(404);
});

test("stopping closes the listener, and old links stay dead when sharing starts again", async () => {
  const { owner } = await startReview();
  const link = await owner.link();
  const stream = await link.stream();
  await owner.post("share/stop");
  await until(() => stream.ended);
  await isClosed(link.url);
  const { origin } = new URL((await owner.link()).url);
  expect((await fetch(`${origin}${new URL(link.url).pathname}state`)).status).toBe(404);
});

test("a link that writes too fast is refused, and others are not", async () => {
  const { owner } = await startReview();
  const [fast, other] = [await owner.link(), await owner.link()];
  const answers = await Promise.all(Array.from({ length: 125 }, () => fast.post("comments", { text: "x", name: "A" })));
  expect(answers.filter(({ status }) => status === 200)).toHaveLength(120);
  expect(answers.find(({ status }) => status !== 200)).toMatchObject({
    status: 429,
    error: expect.stringMatching(/120 times a minute/),
  });
  expect((await other.post("comments", { text: "x", name: "B" })).status).toBe(200);
});

test("only an address of this machine is shared on", async () => {
  const { pi, owner } = await startReview();
  for (const address of ["0.0.0.0", "::", "", "example.invalid"]) {
    expect(await owner.post("share", { address })).toMatchObject({
      status: 400,
      error: expect.stringContaining("127.0.0.1"),
    });
  }
  expect((await pi.prompt("/plan share 0.0.0.0")).notices.join()).toMatch(/not an address of this machine/);
  expect((await owner.get("share")).address).toBeNull();
});

test("/plan share prints a link, a QR code and the warning; comments are announced clean; /plan unshare ends it", async () => {
  const onDialog = ({ options }) => ({ value: options.find((option) => option.startsWith("127.0.0.1")) });
  const { pi } = await startReview({ onDialog });
  const [notice] = (await pi.prompt("/plan share")).notices;
  expect(notice).toMatch(/[█▀▄]{20}/);
  expect(notice).toContain("unencrypted HTTP");
  const link = client(notice.match(/http:\S+/)[0]);
  await link.post("comments", { name: "\u001b]0;title\u0007A\u202e", text: "\u001b[2Jtwo\nlines\u009b" });
  await expect.poll(() => pi.notices().at(-1)).toBe("A commented: two lines");
  await pi.prompt("/plan unshare");
  await isClosed(link.url);
});

test.each([true, false])(
  "behind a tunnel that keeps the Host header (%s), a colleague reads and comments live",
  async (keepsHost) => {
    let target = "";
    const tunnel = createServer((incoming, outgoing) => {
      const headers = { ...incoming.headers, host: keepsHost ? incoming.headers.host : new URL(target).host };
      const onward = request(target + incoming.url, { method: incoming.method, headers }, (answer) => {
        outgoing.writeHead(answer.statusCode, answer.headers);
        answer.on("error", () => outgoing.destroy()).pipe(outgoing);
      });
      incoming.pipe(onward.on("error", () => outgoing.destroy()));
    });
    await once(tunnel.listen(0, "127.0.0.1"), "listening");
    defer(() => tunnel.close().closeAllConnections());
    // Chromium takes every name under .localhost to be loopback.
    const publicUrl = `http://review.localhost:${tunnel.address().port}`;
    const { owner } = await startReview({ config: { share: { publicUrl } } });
    const { url } = await owner.link();
    target = (await owner.get("share")).listensOn;
    expect(url.startsWith(`${publicUrl}/plan/`)).toBe(true);

    const page = await openPage(url);
    await page.getByLabel("Comment on the whole plan").fill("From afar");
    await page.getByLabel("Your name").fill("A");
    await page.keyboard.press("Enter");
    await owner.post("comments", { text: "From here" });
    await page.getByText("From here").waitFor();
    await expect.poll(async () => (await owner.state()).comments.length).toBe(2);
    expect(page.problems).toEqual([]);
  },
);

import { once } from "node:events";
import { Agent, request } from "node:http";
import { text } from "node:stream/consumers";
import { Hono } from "hono";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { bodyOf } from "../../../lib/http/envelope.ts";
import { newToken } from "../../../lib/http/mount.ts";
import { Server } from "../../../lib/http/server.ts";
import { defer } from "../../support/cleanup.ts";
import { client, isClosed } from "../../support/client.ts";
import { resolveFiles } from "../../support/settings.ts";
import { until } from "../../support/wait.ts";

const LOOPBACK = { address: "127.0.0.1" };
const JSON_TYPE = { "content-type": "application/json" };

async function setUp() {
  const reported = [];
  const settings = { ...resolveFiles([]).settings, "serve.openBrowser": false };
  const server = new Server({ settings: async () => settings, notify: (message) => reported.push(message) });
  defer(() => server.close());
  const routes = new Hono()
    .post("/echo", (c) => c.json(bodyOf(c, z.object({ word: z.string() }))))
    .get("/fail", () => Promise.reject(new Error("/home/secret")));
  const ownerRoutes = new Hono().get("/private", (c) => c.json({}));
  const page = { dir: "plan/page", title: "Page" };
  const mount = (name, methods) => server.mount({ name, methods, page, routes, ownerRoutes });
  const [review, view] = await Promise.all([mount("review", ["GET", "HEAD", "POST"]), mount("view", ["GET", "HEAD"])]);
  return { server, review, view, reported };
}

/** Not fetch, which does not let a caller set Host. */
async function send(url, { body, ...options } = {}) {
  const outgoing = request(url, { agent: false, ...options }).on("error", () => {});
  const [response] = await once(outgoing.end(body), "response");
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}

test("the envelope checks in order, and every answer carries the security headers", async () => {
  const { review } = await setUp();
  const wrong = review.url.replace(/.\/$/, "é/");
  const big = JSON.stringify({ word: "x".repeat(1024 * 1024) });
  const [host, origin] = ["elsewhere.example", "http://elsewhere.example"];
  const own = { ...JSON_TYPE, origin: new URL(review.url).origin };
  // Each row mends the fault that the row above it was refused for.
  const ladder = [
    [405, wrong, "PUT", { host, origin }, big],
    [403, wrong, "POST", { host }, big],
    [403, wrong, "POST", { origin }, big],
    [403, wrong, "POST", { origin: "null" }, big],
    [403, wrong, "POST", { origin: "http://127.0.0.1:1" }, big],
    [415, wrong, "POST", { "content-type": "text/plain; x=application/json" }, big],
    [413, wrong, "POST", own, big],
    [413, wrong, "POST", { ...own, "transfer-encoding": "chunked" }, big],
    [404, wrong, "POST", own, "{"],
    [400, review.url, "POST", own, "{"],
    [400, review.url, "POST", own, '{"word":1}'],
    [200, review.url, "POST", own, '{"word":"x"}'],
  ];
  for (const [status, url, method, headers, body] of ladder) {
    const answer = await send(`${url}echo`, { method, headers: { connection: "keep-alive", ...headers }, body });
    expect([headers, answer.status]).toEqual([headers, status]);
    expect(answer.headers).toMatchObject({
      "content-security-policy": expect.stringMatching(
        /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'$/,
      ),
      "referrer-policy": "no-referrer",
      "x-content-type-options": "nosniff",
    });
    expect(Object.keys(answer.headers).filter((name) => /^(access-control|set-cookie)/.test(name))).toEqual([]);
  }
});

test.each([
  ["localhost:9", 200],
  ["LOCALHOST", 200],
  ["[::1]:8080", 200],
  ["127.0.0.1.elsewhere.example", 403],
  ["localhost.elsewhere.example:80", 403],
])("Host %s gets %i", async (host, status) => {
  expect((await send((await setUp()).review.url, { headers: { host } })).status).toBe(status);
});

test("mounts share one port, each with its own token and methods, and the last one closes it", async () => {
  const { review, view } = await setUp();
  expect(new URL(view.url).origin).toBe(new URL(review.url).origin);
  expect(review.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/review\/[\w-]{22}\/$/);
  expect((await fetch(review.url.replace("review", "view"))).status).toBe(404);
  expect((await client(view.url).post("echo", { word: "x" })).status).toBe(405);
  expect((await fetch(view.url.slice(0, -1))).url).toBe(view.url);
  review.close("done");
  expect([(await fetch(review.url)).status, (await fetch(view.url)).status]).toEqual([404, 200]);
  view.close("done");
  await isClosed(view.url);
});

test("a share carries one mount, its scripts, and none of the owner's routes or errors", async () => {
  const { server, review, view, reported } = await setUp();
  const link = (await server.shares.share(review, LOOPBACK)).link("a", newToken());
  const { origin } = new URL(link);
  const paths = [
    `${link}private`,
    `${origin}${new URL(view.url).pathname}`,
    `${origin}/assets/view-page.js`,
    `${origin}/assets/review-page.js`,
    `${origin}/assets/review-page.constructor`,
  ];
  expect(await Promise.all(paths.map(async (url) => (await send(url)).status))).toEqual([403, 404, 404, 200, 404]);
  expect(await send(`${link}fail`)).toMatchObject({ status: 500, body: expect.not.stringContaining("secret") });
  expect(reported).toEqual([expect.stringContaining("/home/secret")]);
});

test("two mounts of one name each have their own page and methods, and a share carries only its own", async () => {
  const { server, review } = await setUp();
  const page = { dir: "subagent/page", title: "Other page" };
  const mount = (methods) => server.mount({ name: "view", methods, page, ownerRoutes: new Hono() });
  const list = await server.mount({ name: "review", methods: ["GET"], page, ownerRoutes: new Hono() });
  const scriptOf = async (url) => new URL((await send(url)).body.match(/src="(.*?)"/)[1], url);
  const { origin } = new URL((await server.shares.share(review, LOOPBACK)).link("a", newToken()));
  const [own, other] = await Promise.all([scriptOf(review.url), scriptOf(list.url)]);
  const hasComments = async (url) => (await send(url)).body.includes("comments/resolve");
  expect(await Promise.all([own, other, origin + own.pathname].map(hasComments))).toEqual([true, false, true]);
  expect((await send(origin + other.pathname)).status).toBe(404);

  const writer = await mount(["GET", "POST"]);
  const posts = [list, review, writer].map(({ url }) => client(url).post("echo", { word: "x" }));
  expect((await Promise.all(posts)).map(({ status }) => status)).toEqual([405, 200, 404]);
});

test("a write that is still uploading when its link is revoked is refused", async () => {
  const { server, review } = await setUp();
  const share = await server.shares.share(review, LOOPBACK);
  const upload = request(`${share.link("a", newToken())}echo`, {
    method: "POST",
    agent: false,
    headers: { ...JSON_TYPE, expect: "100-continue" },
  });
  upload.write('{"word":');
  await once(upload, "continue");
  share.revoke("a", "revoked");
  const [response] = await once(upload.end('"x"}'), "response");
  expect(response.statusCode).toBe(404);
});

test("streams are bounded for each token, and a closed one makes room", async () => {
  const { server, review } = await setUp();
  const reviewer = client((await server.shares.share(review, LOOPBACK)).link("a", newToken()));
  const streams = [];
  for (let opened = 0; opened < 9; opened++) streams.push(await reviewer.stream());
  expect(streams.map(({ status }) => status)).toEqual([...Array(8).fill(200), 429]);
  expect((await client(review.url).stream()).status).toBe(200);
  streams[0].close();
  await until(async () => (await fetch(`${reviewer.url}events`, { method: "HEAD" })).status === 200);
  expect(review.streams.count("a")).toBe(7);
});

test("a poll gets what its role may see, and a tab between two polls still learns why it ended", async () => {
  const { server, review } = await setUp();
  const reviewer = client((await server.shares.share(review, LOOPBACK)).link("a", newToken()));
  const poll = (tab, turn = "next") => reviewer.get(`events?tab=${tab}&poll=${turn}`);
  expect((await poll("one", "first")).events).toEqual([{ event: "ready", data: { role: "reviewer" } }]);
  review.streams.send("sharing", {}, "owner");
  review.streams.send("comments", { text: "x" });
  expect((await poll("one")).events).toEqual([{ event: "comments", data: { text: "x" } }]);
  for (const query of ["poll=next", "tab=a%20b&poll=next", "tab=one&poll=soon"])
    expect((await reviewer.get(`events?${query}`)).status).toBe(400);

  for (let tab = 2; tab <= 64; tab++) await poll(tab, "first");
  expect(await poll(65, "first")).toMatchObject({ status: 429, code: "crowded" });
  for (let tab = 3; tab <= 64; tab++) await poll(tab, "last");
  expect(review.streams.count("a")).toBe(2);

  review.close("approved");
  const stranger = client(reviewer.url.replace(/.\/$/, "é/"));
  expect([(await poll("other")).status, (await stranger.get("events?tab=one&poll=next")).status]).toEqual([404, 404]);
  expect((await poll("one")).events).toEqual([{ event: "ended", data: { reason: "approved" } }]);
  // The other tab never comes back for it.
  await isClosed(reviewer.url);
});

test("the next session's page is not answered for by a connection that was kept alive", async () => {
  const settings = resolveFiles([]).settings;
  const lastPorts = new Map();
  const agent = new Agent({ keepAlive: true });
  defer(() => agent.destroy());
  function mountInNewSession() {
    const server = new Server({ settings: async () => settings, notify() {}, lastPorts });
    defer(() => server.close());
    const routes = new Hono()
      .get("/state", (c) => c.json({}))
      .get("/end", (c) => c.json(server.mounts.map((each) => each.close("cancelled"))));
    return server.mount({ name: "review", methods: ["GET"], routes, ownerRoutes: new Hono() });
  }
  const first = await mountInNewSession();
  expect((await send(`${first.url}end`, { agent })).status).toBe(200);
  await until(() => Object.keys(agent.sockets).length === 0, "the connection to come free or end");
  const next = await mountInNewSession();
  expect(new URL(next.url).port).toBe(new URL(first.url).port);
  expect((await send(`${next.url}state`, { agent })).status).toBe(200);
});

describe("a mount's lifetime", () => {
  async function withClock() {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    onTestFinished(() => vi.useRealTimers());
    const { server, review } = await setUp();
    const visit = async () => {
      const tab = request(`${review.url}events`, { agent: false }).on("error", () => {});
      await once(tab.end(), "response");
      return async () => {
        const tabs = review.streams.count("owner");
        tab.destroy();
        await until(() => review.streams.count("owner") < tabs);
      };
    };
    const closedAfter = (seconds) => vi.advanceTimersByTime(seconds * 1000) && review.closed;
    return { server, review, visit, closedAfter };
  }

  test("it waits for the owner's first tab, and ends a minute after the last", async () => {
    const { visit, closedAfter } = await withClock();
    expect(closedAfter(86_400)).toBe(false);
    const [leaveOne, leaveOther] = [await visit(), await visit()];
    await leaveOne();
    expect(closedAfter(600)).toBe(false);
    await leaveOther();
    expect(closedAfter(59)).toBe(false);
    await (await visit())();
    expect([closedAfter(59), closedAfter(1)]).toEqual([false, true]);
  });

  test("a tab that polls keeps it open, until the tab has not been heard from", async () => {
    const { review, closedAfter } = await withClock();
    for (let turn = 0; turn < 3; turn++) {
      await send(`${review.url}events?tab=one&poll=first`);
      expect([closedAfter(70), review.ownerPresent]).toEqual([false, true]);
    }
    expect([closedAfter(5), review.ownerPresent, closedAfter(60)]).toEqual([false, false, true]);
  });

  test("sharing holds it, until sharing stops", async () => {
    const { server, review, visit, closedAfter } = await withClock();
    await server.shares.share(review, LOOPBACK);
    await (await visit())();
    expect(closedAfter(600)).toBe(false);
    server.shares.unshare(review, "revoked");
    expect([closedAfter(59), closedAfter(1)]).toEqual([false, true]);
  });

  test("a URL that was just printed again does not die under the person", async () => {
    const { server, review, visit, closedAfter } = await withClock();
    await (await visit())();
    await server.show(review);
    expect(closedAfter(600)).toBe(false);
  });
});

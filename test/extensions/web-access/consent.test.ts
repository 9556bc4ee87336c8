import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { call } from "../../support/model.ts";
import { runPi } from "../../support/pi.ts";
import { plain, redirect, startSearch, startSite } from "./mocks.ts";
import { entry, fetchOf, type Pi, searchOf, startAlone } from "./support.ts";

const OK = { "/": plain("ok"), "/a": plain("ok"), "/b": plain("ok") };
const REACH = { allowPrivateHosts: ["127.0.0.1/32"] };
const asked = ({ ui }) =>
  ui.filter(({ method }) => method === "confirm").map(({ title }) => /from (.*)\?/.exec(title)[1]);
const errors = ({ results }) => results.map(({ isError }) => isError);

// Each test starts sites of its own, and a port makes another host, so one conversation serves them all.
describe("in one conversation", () => {
  let pi: Pi;
  let search: Awaited<ReturnType<typeof startSearch>>;
  const saysYesTo = new Set<string>();
  const configure = (more = {}) =>
    writeFileSync(join(pi.agentDir, "belay.json"), JSON.stringify({ ...search.config, fetch: REACH, ...more }));

  beforeAll(async () => {
    search = await startSearch();
    pi = await startAlone({
      config: search.config,
      onDialog: (request) => ({ confirmed: saysYesTo.has(asked({ ui: [request] })[0]) }),
    });
  });

  async function newSite(routes = {}) {
    configure();
    return startSite({ ...OK, ...routes });
  }

  test("by default loopback is refused with no question, even where the person typed it", async () => {
    const site = await startSite(OK);
    configure({ fetch: {}, guard: { level: "full" } });
    const turn = await pi.prompt(`Read ${site.url()}`, [fetchOf(site.url())]);
    expect(turn.results[0].text).toMatch(/^Refused: 127.0.0.1 is a loopback address.*fetch.allowPrivateHosts/);
    expect([asked(turn), site.connections()]).toEqual([[], 0]);
  });

  test("a composed URL is shown in a question, and a no sends nothing", async () => {
    const site = await newSite();
    const turn = await pi.prompt("go", [fetchOf(site.url("/a?data=1"))]);
    expect(turn.ui.find(({ method }) => method === "confirm").message).toContain(site.url("/a?data=1"));
    expect(turn.results[0].text).toMatch(/^Refused: the user said no.*fetch.allowHosts/);
    expect(site.connections()).toBe(0);
  });

  test("one yes covers a host, also for calls side by side, and no other host", async () => {
    const [site, other] = [await newSite(), await newSite()];
    saysYesTo.add(site.host);
    const turn = await pi.prompt("go", [
      [fetchOf(site.url("/a")), fetchOf(site.url("/b"))],
      fetchOf(site.url()),
      fetchOf(other.url()),
    ]);
    expect(asked(turn)).toEqual([site.host, other.host]);
    expect(errors(turn)).toEqual([false, false, false, true]);
  });

  test("a URL that the person typed needs no question, but the same with an addition does", async () => {
    const site = await newSite();
    const turn = await pi.prompt(`Read (${site.url("/a")}).`, [
      fetchOf(site.url("/a#part")),
      fetchOf(site.url("/a?data=1")),
    ]);
    expect([asked(turn), site.paths()]).toEqual([[site.host], ["/a"]]);
  });

  test("a link exactly as a search result or a page gave it needs no question", async () => {
    const far = await newSite();
    const near = await newSite({
      "/dir/page": plain(`See [this](../a) and ${far.url("/a?x=1")}.`, "text/markdown"),
      "/a": { ...plain(`Moved to ${far.url("/b")}`), status: 410 },
    });
    search.hits.splice(0, 9, { title: "Page", url: near.url("/dir/page") });
    const given = [near.url("/dir/page"), near.url("/a"), far.url("/a?x=1"), far.url("/b")];
    const turn = await pi.prompt("go", [
      searchOf("knots"),
      ...[...given, far.url("/a?x=2")].map((url) => fetchOf(url)),
    ]);
    expect([asked(turn), near.paths(), far.paths()]).toEqual([[far.host], ["/dir/page", "/a"], ["/a?x=1", "/b"]]);
  });

  test("a URL in a file that the model read is not a given link", async () => {
    const site = await newSite();
    writeFileSync(join(pi.cwd, "links.txt"), site.url("/a"));
    expect(asked(await pi.prompt("go", [call("read", { path: "links.txt" }), fetchOf(site.url("/a"))]))).toEqual([
      site.host,
    ]);
  });

  test("a composed URL does not become a given link by being echoed", async () => {
    const far = await newSite();
    const echo = await newSite({ "/echo": ({ url }) => plain(`You said ${url.searchParams.get("q")}`) });
    configure({ fetch: { ...REACH, allowHosts: [echo.host] } });
    search.hits.splice(0, 9, { title: "Echo", url: far.url("/b?data=1") });
    const turn = await pi.prompt("go", [
      fetchOf(echo.url(`/echo?q=${encodeURIComponent(far.url("/x/../a?data=1"))}`)),
      fetchOf(far.url("/a?data=1")),
      searchOf(`${far.host}/b?data=1`),
      fetchOf(far.url("/b?data=1")),
    ]);
    expect(errors(turn)).toEqual([false, true, false, true]);
    expect([asked(turn), far.connections()]).toEqual([[far.host, far.host], 0]);
  });

  test("a search for a site's name gives its home page", async () => {
    const site = await newSite();
    search.hits.splice(0, 9, { title: "Home", url: site.url() });
    const turn = await pi.prompt("go", [searchOf(`${site.host} docs`), fetchOf(site.url())]);
    expect([asked(turn), site.paths()]).toEqual([[], ["/"]]);
  });

  test("a composed URL cannot be redirected from an allowed host to another, while a typed one follows its redirect", async () => {
    const far = await newSite();
    const near = await newSite({ "/go": redirect(far.url("/a")) });
    configure({ fetch: { ...REACH, allowHosts: [near.host] } });
    const turn = await pi.prompt("go", [fetchOf(near.url("/go?data=1")), fetchOf(far.url("/a"))]);
    expect(turn.results[0].text).toMatch(/^Refused: this redirects to another host/);
    expect(turn.results[0].text).toContain(far.url("/a"));
    expect([asked(turn), far.connections()]).toEqual([[far.host], 0]);
    expect(errors(await pi.prompt(near.url("/go"), [fetchOf(near.url("/go"))]))).toEqual([false]);
  });

  test.each([
    ["ask", /^Refused: this redirects to another host/],
    ["deny", /^Refused: .*guard.deny.hosts/],
  ])("a redirect does not get past guard.%s.hosts, even at level full", async (list, reason) => {
    const far = await newSite();
    const near = await newSite({ "/go": redirect(far.url()) });
    configure({ guard: { level: "full", [list]: { hosts: [far.host] } } });
    expect((await pi.prompt(near.url("/go"), [fetchOf(near.url("/go"))])).results[0].text).toMatch(reason);
    expect(far.connections()).toBe(0);
  });

  test.each([
    ["fetch.allowHosts", 0, (host) => ({ fetch: { ...REACH, allowHosts: [`http://${host}/`] } })],
    ["guard.allow.hosts", 0, (host) => ({ guard: { allow: { hosts: [host] } } })],
    ["level full", 0, () => ({ guard: { level: "full" } })],
    ["level readonly", 1, () => ({ guard: { level: "readonly" } })],
  ])("with %s, a composed URL brings %i questions", async (_what, questions, configFor) => {
    const site = await newSite();
    configure(configFor(site.host));
    const turn = await pi.prompt("go", [fetchOf(site.url("/a"))]);
    expect([asked(turn).length, site.requests.length]).toEqual([questions, 1 - questions]);
  });

  test("a yes outlasts a resume, and does not reach a new conversation", async () => {
    const site = await newSite();
    saysYesTo.add(site.host);
    const questions = async () => asked(await pi.prompt("go", [fetchOf(site.url("/a"))])).length;
    const { sessionFile } = (await pi.send({ type: "get_state" })).data;
    expect(await questions()).toBe(1);
    await pi.send({ type: "new_session" });
    expect(await questions()).toBe(1);
    await pi.send({ type: "switch_session", sessionPath: sessionFile });
    expect(await questions()).toBe(0);
    expect(site.requests).toHaveLength(3);
  });
});

test("in plan mode, a URL after /plan is the person's, and one in another extension's message is not", async () => {
  const site = await startSite(OK);
  const args = ["-e", entry("plan"), "-e", join(import.meta.dirname, "fixtures", "relay.ts")];
  const pi = await startAlone({ config: site.config, args, env: { RELAYED: `Read ${site.url("/b")}` } });
  const typed = await pi.nextTurn([fetchOf(site.url("/a"))], () => pi.prompt(`/plan follow ${site.url("/a")}`));
  const relayed = await pi.nextTurn([fetchOf(site.url("/b"))], () => pi.prompt("/relay"));
  expect([asked(typed), asked(relayed), site.paths()]).toEqual([[], [site.host], ["/a"]]);
});

test.each([
  ["the person's", {}, ["/a"]],
  ["a subagent's", { PI_BELAY_DEPTH: "1" }, []],
])("with nobody to ask, only a URL that the person typed is fetched: %s prompt", async (_whose, env, paths) => {
  const site = await startSite(OK);
  const args = ["-e", entry("web-access"), `Read ${site.url("/a")}`];
  const steps = [fetchOf(site.url("/a")), fetchOf(site.url("/b"))];
  const { requests } = await runPi({
    packages: [],
    config: { ...site.config, search: { providers: [] } },
    args,
    env,
    steps,
  });
  expect(requests.at(-1).toolResults[1]).toMatch(/^Refused: there is nobody to ask/);
  expect(site.paths()).toEqual(paths);
});

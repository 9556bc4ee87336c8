import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { identityOf } from "../../../../lib/runtime/process.ts";
import { button, startReview } from "../../../extensions/plan/review.ts";
import { openPage, seriousViolations } from "../../../support/browser.ts";
import { isolatedEnv } from "../../../support/environment.ts";
import { makeScratch } from "../../../support/scratch.ts";
import { until } from "../../../support/wait.ts";
import { linksOf, reopen } from "./support.ts";

const STAND_IN = join(import.meta.dirname, "tunnel-stand-in.js");

/** Puts stand-ins on PATH, and ahead of them others that lie in the workspace, as the agent could have left them. */
function withStandIns(programs: string[]) {
  const scratch = makeScratch();
  const [bin, planted] = [join(scratch.home, "tunnels"), join(scratch.cwd, "bin")];
  const run = (program) => `exec '${process.execPath}' '${STAND_IN}' ${program} '${bin}'`;
  for (const folder of [bin, planted]) mkdirSync(folder, { recursive: true });
  for (const name of programs) writeFileSync(join(bin, name), `#!/bin/sh\n${run(name)} "$@"\n`, { mode: 0o755 });
  for (const name of ["tailscale", "cloudflared"]) writeFileSync(join(planted, name), "#!/bin/sh\n", { mode: 0o755 });
  // A real one on this machine must never be started.
  const usual = isolatedEnv(scratch)
    .PATH.split(delimiter)
    .filter((dir) => !existsSync(join(dir, "tailscale")) && !existsSync(join(dir, "cloudflared")));
  const env = { PATH: [planted, bin, ...usual].join(delimiter), OPENAI_API_KEY: "key", TUNNEL_NAME: "own" };
  const log = join(bin, "starts.jsonl");
  const starts = () =>
    existsSync(log)
      ? readFileSync(log, "utf8")
          .trim()
          .split("\n")
          .map((line) => JSON.parse(line))
      : [];
  const lastEnded = () =>
    until(
      () =>
        starts()
          .at(-1)
          .pids.every((pid) => !identityOf(pid)),
      "the tunnel to end",
    );
  return { scratch, env, bin, run, starts, lastEnded };
}

/** The status of a link's request as its tunnel would pass it on. Nothing is sent to the link's own host. */
async function through(listensOn: string, url: string) {
  const { host, pathname } = new URL(url);
  const [response] = await once(
    request(`${listensOn}${pathname}state`, { agent: false, headers: { host } }).end(),
    "response",
  );
  response.destroy();
  return response.statusCode;
}

test("a quick tunnel starts only when it is chosen, carries two reviews, and ends with them and with kill -9", async () => {
  const { scratch, env, bin, starts, lastEnded } = withStandIns(["cloudflared"]);
  const asked = [];
  const onDialog = ({ options }) => (asked.push(options) > 1 ? { value: options[0] } : { cancelled: true });
  const { pi, owner } = await startReview({ scratch, env, onDialog });
  expect((await owner.get("share")).tunnels.map(({ id }) => id)).toEqual(["cloudflared"]);
  expect((await owner.post("share", { tunnel: "tailscale" })).error).toMatch(/tailscale is not on PATH/);
  for (const body of [{}, { tunnel: "sh" }, { tunnel: "cloudflared", address: "127.0.0.1" }])
    expect((await owner.post("share", body)).status).toBe(400);
  await pi.prompt("/plan share");
  expect(asked[0].at(-1)).toMatch(/^Cloudflare quick tunnel: Anyone on the internet/);
  expect(starts()).toEqual([]);

  writeFileSync(join(bin, "offline"), "");
  expect(await pi.say("/plan share tunnel")).toMatch(/ended \(exit code 1\)\. Its last words:\n.*\n.*": no such host$/);
  await lastEnded();
  expect(await owner.get("share")).toMatchObject({ address: null, reviewers: [] });
  rmSync(join(bin, "offline"));

  const plan = (await pi.say("/plan share tunnel")).match(/https:\/\/run-\d+\.trycloudflare\.com\/plan\/\S+/)[0];
  const { listensOn } = await owner.get("share");
  const { args, cwd, env: given } = starts().at(-1);
  expect([args, cwd]).toEqual([["tunnel", "--config", "/dev/null", "--no-autoupdate", "--url", listensOn], "/"]);
  expect(Object.keys(given).filter((name) => /KEY|TUNNEL|^PI_/.test(name))).toEqual([]);
  expect(given.PATH).not.toContain(join(pi.cwd, "bin"));
  expect([await through(listensOn, plan), await through(listensOn, owner.url)]).toEqual([200, 404]);

  const local = (await pi.say("/diff share 127.0.0.1")).match(/http:\S+/)[0];
  expect(await through(listensOn, local)).toBe(404);
  await pi.prompt("/diff unshare");
  const diff = (await pi.say("/diff share tunnel")).match(/https:\S+/)[0];
  await pi.prompt("/plan unshare");
  expect([await through(listensOn, plan), await through(listensOn, diff), starts().length]).toEqual([404, 200, 2]);
  await pi.prompt("/diff unshare");
  await lastEnded();

  const before = await owner.post("share", { tunnel: "cloudflared" });
  await pi.stop("SIGKILL");
  await lastEnded();
  const next = await reopen(pi, { env });
  expect([next.said, starts().length]).toEqual([expect.stringContaining("Anyone on the internet"), 3]);
  const [after] = (await next.owner.post("share/resume")).links;
  expect(after).toMatchObject({ id: before.id, reissued: true });
  expect(await through((await next.owner.get("share")).listensOn, after.url)).toBe(200);
  await next.pi.stop();
  await lastEnded();
}, 180_000);

test("Tailscale's links survive its death, but a move from the tailnet to the internet reissues them", async () => {
  const { scratch, env, starts, lastEnded } = withStandIns(["tailscale"]);
  mkdirSync(join(scratch.cwd, ".pi"));
  writeFileSync(join(scratch.cwd, ".pi", "belay.json"), JSON.stringify({ share: { tunnel: "echo project" } }));
  const { pi, owner } = await startReview({ scratch, env, args: ["--approve"] });
  expect(pi.notices().join()).toContain("share.tunnel");
  expect((await owner.get("share")).tunnels.map(({ id }) => id)).toEqual(["tailscale", "funnel"]);
  const { url } = await owner.post("share", { tunnel: "tailscale" });
  expect(url).toMatch(/^https:\/\/laptop\.example\.ts\.net\/plan\//);
  expect(starts()[0].args).toEqual(["serve", (await owner.get("share")).listensOn]);
  const kill = async () => {
    process.kill(starts().at(-1).pids[0], "SIGKILL");
    await until(async () => (await owner.get("share")).paused);
    await lastEnded();
  };
  await kill();
  expect((await owner.post("share/resume")).links).toMatchObject([{ url, reissued: false }]);
  await kill();
  expect((await owner.post("share/resume", { tunnel: "funnel" })).links).toMatchObject([{ reissued: true }]);
  const { listensOn } = await owner.get("share");
  expect([starts().at(-1).args, await through(listensOn, url)]).toEqual([["funnel", listensOn], 404]);
});

test("the dialog starts a person's own command, a colleague comments through it, and its death is reported", async () => {
  const { scratch, env, run, starts } = withStandIns([]);
  const { pi, owner } = await startReview({ scratch, env, config: { share: { tunnel: `${run("own")} {port}` } } });
  const page = await openPage(owner.url);
  await button(page, "Share").click();
  const dialog = page.getByRole("dialog");
  await dialog.getByLabel("Address").selectOption("command");
  await dialog.getByText("Whoever your tunnel lets in").waitFor();
  expect(starts()).toEqual([]);
  await button(dialog, "Start tunnel").click();
  const url = await dialog.getByLabel("Link", { exact: true }).inputValue();
  expect(url).toMatch(/^http:\/\/tunnel\.localhost:\d+\/plan\//);
  const [{ args, env: given, pids }] = starts();
  expect([given.PORT, given.TUNNEL_NAME, given.OPENAI_API_KEY]).toEqual([args[0], "own", undefined]);

  const tab = await openPage(url);
  await tab.getByLabel("Comment on the whole plan").fill("From afar");
  await tab.getByLabel("Your name").fill("A");
  await tab.keyboard.press("Enter");
  await owner.post("comments", { text: "From here" });
  await tab.getByText("From here").waitFor();
  await expect.poll(() => linksOf(owner)).toEqual([["A", "live"]]);
  expect(await seriousViolations(page)).toEqual([]);
  expect([page.problems, tab.problems]).toEqual([[], []]);

  process.kill(pids[0], "SIGKILL");
  await tab.getByText("The owner's Pi is away").waitFor();
  await dialog.getByText("ended (SIGKILL). Its last words").waitFor();
  const report = pi.notices().find((notice) => notice.startsWith("Sharing is paused."));
  expect(report).toContain("request /plan/…/");
  expect(report).not.toContain(url.split("/")[4]);
  expect(await dialog.getByLabel("Address").inputValue()).toBe("command");
  await button(dialog, "Resume sharing").click();
  await dialog.getByText("Send again", { exact: true }).waitFor();
  const again = await openPage(await dialog.getByLabel("Link", { exact: true }).inputValue());
  await until(async () => (await owner.get("share")).reviewers[0].connected);
  await button(dialog, "Stop sharing").click();
  await again.getByText("This review has ended").waitFor();
});

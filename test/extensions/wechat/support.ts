import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { defer } from "../../support/cleanup.ts";
import { makeCrew } from "../../support/crew.ts";
import { OWNER, startWeChat, TOKEN } from "./mock.ts";

/** The mock, and a repository whose Pis would talk to it. */
export async function setUp({ wechat = {}, rules = {}, ...config } = {}) {
  const phone = await startWeChat(rules);
  defer(() => expect(phone.flags).toEqual([]));
  const crew = makeCrew({
    ...config,
    wechat: { loginUrl: phone.loginUrl, cdnUrl: phone.cdnUrl, sendGapSeconds: 0, ...wechat },
  });
  const dir = join(crew.agentDir, "wechat");
  return { phone, crew, dir, stored: () => JSON.parse(readFileSync(join(dir, "state.json"), "utf8")) };
}

/** The same, with a Pi that is logged in and connected. */
export async function connected(config = {}, options = {}) {
  const all = await setUp(config);
  mkdirSync(all.dir, { mode: 0o700 });
  const credentials = { token: TOKEN, bot: "bot@im.bot", owner: OWNER, baseUrl: all.phone.baseUrl };
  writeFileSync(join(all.dir, "credentials.json"), JSON.stringify(credentials), { mode: 0o600 });
  const connect = async (name) => {
    const pi = await all.crew.join(name, options);
    expect(await pi.say("/wechat start")).toMatch(/^WeChat is connected:/);
    return pi;
  };
  return { ...all, connect, pi: await connect("laptop") };
}

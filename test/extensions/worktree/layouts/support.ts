import { call } from "../../../support/model.ts";
import { client } from "../../plan/review.ts";

export const bash = (command) => call("bash", { command });

export async function review(pi, command = "/diff") {
  const from = pi.events.length;
  const said = await pi.say(command);
  if (!said.includes("/worktree/")) throw new Error(said);
  return client(await pi.url(/\/worktree\//, from));
}

export const pathsIn = async (page) => (await page.state()).files.map(({ path }) => path);

export const whereIs = async (pi) => (await pi.use("bash", { command: "pwd" })).text.trim();

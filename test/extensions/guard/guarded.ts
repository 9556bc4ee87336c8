import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { defer } from "../../support/cleanup.ts";
import { call } from "../../support/model.ts";
import { startPi } from "../../support/pi.ts";
import { makeHome } from "./home.ts";

export const bash = (command, more = {}) => call("bash", { command, ...more });
export const outside = (command) => bash(`# outside-sandbox: it needs to\n${command}`);

/** A Pi with the pack, whose person picks `answers` in order and says no once they run out. */
export async function startGuarded({ scratch = makeHome(), user, settings, ...options } = {}) {
  // The kind of user that the tests do not run as is played in a user namespace, where the checkout stays readable.
  const id = user === "root" ? 0 : 1000;
  const through =
    user && (id === 0) !== (process.getuid() === 0) ? ["unshare", `--map-user=${id}`, `--map-group=${id}`] : [];
  const answers = [];
  const questions = [];
  const pi = await startPi({
    scratch,
    through,
    settings: { defaultTools: ["read", "bash", "edit", "write", "grep", "ls"], ...settings },
    onDialog: ({ method, title, options: choices }) => {
      questions.push(title);
      const answer = answers.shift() ?? "No";
      if (method === "confirm") return { confirmed: answer !== "No" };
      return { value: method === "input" ? answer : choices.find((choice) => choice.includes(answer)) };
    },
    ...options,
  });
  /** Makes the calls one after another, and returns their results with the questions that they brought. */
  async function run(calls, given = []) {
    const first = questions.length;
    answers.splice(0, answers.length, ...given);
    const { results } = await pi.prompt("go", calls);
    return Object.assign(results, { asked: questions.slice(first) });
  }
  return {
    ...pi,
    run,
    one: async (made, given) => run([made], given).then((all) => ({ ...all[0], asked: all.asked })),
  };
}

/** A server on loopback that keeps the paths it was asked for. */
export async function serve(answer = (_request, response) => response.end("served"), socket = undefined) {
  const seen = [];
  const server = createServer((request, response) => {
    seen.push(request.url);
    answer(request, response);
  });
  await once(server.listen(socket ?? { port: 0, host: "127.0.0.1" }), "listening");
  defer(() => server.close() && server.closeAllConnections());
  return { seen, host: `127.0.0.1:${server.address().port}` };
}

export function addRemote({ root, git }) {
  const remote = join(root, "remote.git");
  execFileSync("git", ["init", "--bare", "--quiet", remote]);
  git("remote", "add", "origin", remote);
  return remote;
}

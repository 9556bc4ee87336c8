import type { Hub } from "../../lib/hub/hub.ts";
import type { Diagnosis } from "../../lib/hub/offers.ts";
import { Problem } from "../../lib/input/problem.ts";
import { parseShell } from "../../lib/shell/parse.ts";
import { type Guard, READ_ONLY } from "./guard.ts";
import { checkCall } from "./rules/calls.ts";
import type { Machine } from "./rules/shell.ts";
import { howToGetOne, NO_ROOM } from "./sandbox/availability.ts";

const PLACES = {
  sandbox: "in the sandbox",
  open: "outside the sandbox, without credentials",
  host: "unconfined",
};

/** Explains the guard's verdict on a command, and runs nothing of it. */
export async function why(given: string, guard: Guard, hub: Hub): Promise<void> {
  const command = /^"([^"]*)"$|^'([^']*)'$|^`([^`]*)`$/.exec(given)?.slice(1).join("") ?? given;
  if (command === "") throw new Problem(400, "Name a command, such as: /guard why git push --force");
  const settings = await hub.settings();
  const policy = guard.policy(settings);
  const script = parseShell(command);
  const action = { kind: "run" as const, script, tool: "bash", id: "", input: { command }, info: undefined };
  const isReadOnly = settings["guard.level"] === "readonly";
  const narrowed = isReadOnly ? await READ_ONLY(action, { cwd: hub.ctx.cwd, settings }) : undefined;
  if (narrowed?.kind === "deny") return hub.notify(`Refused: ${narrowed.reason}`);
  const { sandbox, failure } = await sandboxState(guard, hub);
  if (failure && settings["guard.sandbox"] === "required")
    return hub.notify(`Refused: a sandbox is required, and ${failure}`);

  const { findings, placement } = await (await guard.shell()).judge(script, policy, sandbox);
  const all = [...checkCall(action, policy), ...findings];
  const verdict = all.length > 0 ? guard.approvals.verdict(all, "command", command) : undefined;
  if (verdict?.kind === "deny") return hub.notify(`Refused: ${verdict.reason}`);
  const where = isReadOnly && sandbox === "works" ? "in the read-only sandbox" : PLACES[placement.in];
  const lines = verdict
    ? [
        `Asks: ${verdict.question.title.replace(/ Allow it\?$/, "")}`,
        `After a yes it runs ${where}. A lasting yes allows ${verdict.question.lasting}.`,
      ]
    : [`Allowed at level ${settings["guard.level"]}: no list or rule asks about it. It runs ${where}.`];
  if (placement.in === "sandbox" && !isReadOnly) {
    const hosts = settings["guard.level"] === "full" ? "" : ", and a connection to a new host asks";
    lines.push(`There a write outside the workspace, $TMPDIR and guard.allow.paths fails${hosts}.`);
  }
  hub.notify(
    [...lines, ...(hub.offers.plan?.isOn() ? ["Plan mode is on, and allows only read-only commands."] : [])].join("\n"),
  );
}

export async function status(guard: Guard, hub: Hub): Promise<void> {
  const settings = await hub.settings();
  const { places, allowed } = guard.policy(settings);
  const { sandbox, failure } = await sandboxState(guard, hub);
  const lists = Object.entries({ allow: allowed, ask: settings["guard.ask"], deny: settings["guard.deny"] }).flatMap(
    ([name, list]) =>
      Object.entries(list).flatMap(([kind, entries]) =>
        entries.length > 0 ? `${name}.${kind}: ${entries.join(", ")}` : [],
      ),
  );
  const state = sandbox === "works" ? "works" : failure ? `none, since ${failure}` : "off";
  hub.notify(
    [`Level: ${settings["guard.level"]}`, `Sandbox: ${state}`, `Workspace: ${places.workspace}`, ...lists].join("\n"),
  );
}

/** On a system that can have none. Once the person has chosen how commands run, the status line is reminder enough. */
export async function warnOfNoSandbox(hub: Hub): Promise<void> {
  const settings = await hub.settings();
  if (settings["guard.sandbox"] === "off" || settings["guard.withoutSandbox"]) return;
  hub.warnOnce(
    "pi-belay: the sandbox is off, since it needs Linux or macOS. The guard still judges each call, but cannot confine a command. On Windows, run Pi in WSL 2 to have it.",
  );
}

export async function checkSandbox(guard: Guard, hub: Hub): Promise<Diagnosis> {
  if ((await hub.settings())["guard.sandbox"] === "off") return { says: "off, by guard.sandbox" };
  const failure = await (await guard.shell()).sandbox.failure();
  return failure ? { says: failure, fix: howToGetOne(failure) } : { says: "works" };
}

async function sandboxState(guard: Guard, hub: Hub): Promise<{ sandbox: Machine["sandbox"]; failure?: string }> {
  const settings = await hub.settings();
  if (settings["guard.sandbox"] === "off") return { sandbox: "none" };
  const failure = await (await guard.shell()).sandbox.failure();
  if (!failure) return { sandbox: "works" };
  const sandbox = settings["guard.withoutSandbox"] === "run" && failure !== NO_ROOM ? "none" : "none, so ask";
  return { sandbox, failure: `it failed: ${failure}. ${howToGetOne(failure)}` };
}

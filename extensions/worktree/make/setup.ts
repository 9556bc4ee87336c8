import { createLocalBashOperations } from "@earendil-works/pi-coding-agent";
import { ask } from "../../../lib/ask/ask.ts";
import { isRecord, readSettingsFiles } from "../../../lib/config/files.ts";
import type { Hub } from "../../../lib/hub/hub.ts";
import type { Schema } from "../../../lib/store/store.ts";
import { outsideBlock, sanitizeLine } from "../../../lib/text/format.ts";
import type { Position } from "../position.ts";
import type { Asker } from "../repository.ts";
import type { Progress } from "./progress.ts";

const LIMIT_SECONDS = 30 * 60;

const schema: Schema = {
  name: "worktree",
  migrations: ["CREATE TABLE approved_setups (command TEXT NOT NULL, asker TEXT NOT NULL) STRICT"],
};

/** Runs `worktree.setup` in the new worktree, with the person's own authority, if they have approved it. */
export async function runSetup(
  position: Position,
  dir: string,
  main: string,
  asker: Asker,
  progress: Progress,
): Promise<string[]> {
  const { hub } = position;
  const settings = await hub.settings();
  const command = settings["worktree.setup"];
  if (!command) return [];
  const shown = `\`${sanitizeLine(command, 60)}\``;
  progress.signal.throwIfAborted();
  progress.step();
  // An unconfined agent could run the command itself.
  const isConfined = hub.offers.sandbox !== undefined && settings["guard.sandbox"] !== "off";
  if (!(await hub.asking(() => isApproved(position, command, isConfined ? asker : "person")))) {
    return [`The set-up command ${shown} was not approved, so it has not run.`];
  }

  progress.step(`Running ${command}`);
  const { exitCode } = await createLocalBashOperations().exec(command, dir, {
    onData: (data) => progress.print(data.toString()),
    signal: progress.signal,
    timeout: LIMIT_SECONDS,
    env: { ...process.env, BELAY_MAIN_CHECKOUT: main },
  });
  if (exitCode === 0) return [`Ran ${shown}.`];
  const output = progress.tail(10).join("\n");
  throw new Error(`${shown} exited with ${exitCode}.\n${asker === "model" ? outsideBlock("set-up", output) : output}`);
}

async function isApproved({ hub, approved }: Position, command: string, asker: Asker): Promise<boolean> {
  const key = `${asker} ${command}`;
  if (approved.has(key) || (asker === "person" && isOwn(hub, command))) return true;
  const store = await hub.openStore(schema);
  try {
    const sql = "SELECT 1 FROM approved_setups WHERE command = ? AND asker IN (?, 'model')";
    if (store.get(sql, command, asker)) return true;
    const reply = await ask(hub, {
      title:
        asker === "person"
          ? "This project sets up a new worktree with a command. Run it?"
          : "The agent made a worktree. Run the set-up command there, outside the sandbox? It can run code that the agent wrote.",
      detail: command,
      lasting: `this command in this repository's new worktrees${asker === "model" ? ", the agent's too" : ""}`,
    });
    if (reply.answer !== "yes") return false;
    if (reply.scope === "conversation") approved.add(key);
    if (reply.scope === "always") store.run("INSERT INTO approved_setups VALUES (?, ?)", command, asker);
    return true;
  } finally {
    store.close();
  }
}

function isOwn({ agentDir }: Hub, command: string): boolean {
  const values = readSettingsFiles(agentDir)[0]?.values ?? {};
  const given = [values["worktree.setup"], isRecord(values.worktree) && values.worktree.setup];
  return given.some((each) => typeof each === "string" && each.trim() === command);
}

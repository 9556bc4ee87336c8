import { createLocalBashOperations } from "@earendil-works/pi-coding-agent";
import type { Scope } from "../../../lib/ask/question.ts";
import type { Config } from "../../../lib/config/config.ts";
import { givenValues } from "../../../lib/config/files.ts";
import type { Schema } from "../../../lib/store/store.ts";
import { outsideBlock, sanitizeLine } from "../../../lib/text/format.ts";
import type { Position } from "../position.ts";
import type { Requester } from "../repository.ts";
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
  requester: Requester,
  progress: Progress,
): Promise<string[]> {
  const { offers, config } = position.extension;
  const settings = await config.settings();
  const command = settings["worktree.setup"];
  if (!command) return [];
  const shown = `\`${sanitizeLine(command, 60)}\``;
  progress.signal.throwIfAborted();
  progress.step();
  // An unconfined agent could run the command itself.
  const isConfined = offers.sandbox !== undefined && settings["guard.sandbox"] !== "off";
  if (!(await isApproved(position, command, isConfined ? requester : "person"))) {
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
  throw new Error(
    `${shown} exited with ${exitCode}.\n${requester === "model" ? outsideBlock("set-up", output) : output}`,
  );
}

async function isApproved({ extension, approved }: Position, command: string, requester: Requester): Promise<boolean> {
  const key = `${requester} ${command}`;
  if (approved.has(key) || (requester === "person" && isOwn(extension.config, command))) return true;
  const store = extension.stores.open(schema);
  const sql = "SELECT 1 FROM approved_setups WHERE command = ? AND asker IN (?, 'model')";
  const isGranted = (): boolean => approved.has(key) || store.get(sql, command, requester) !== undefined;
  const onYes = (scope: Scope): void => {
    if (scope === "conversation") approved.add(key);
    if (scope === "always") store.run("INSERT INTO approved_setups VALUES (?, ?)", command, requester);
  };
  const question = {
    title:
      requester === "person"
        ? "This project sets up a new worktree with a command. Run it?"
        : "The agent made a worktree. Run the set-up command there, outside the sandbox? It can run code that the agent wrote.",
    detail: command,
    lasting: `this command in this repository's new worktrees${requester === "model" ? ", the agent's too" : ""}`,
  };
  try {
    return (await extension.asker.ask(question, { isGranted, onYes })).answer === "yes";
  } finally {
    store.close();
  }
}

/** Whether the command is in the person's own settings. */
function isOwn(config: Config, command: string): boolean {
  const own = config.files().filter(({ scope }) => scope === "user");
  const given = own.flatMap((file) => givenValues(file, "worktree.setup"));
  return given.some((each) => typeof each === "string" && each.trim() === command);
}

import { choose } from "../../../lib/ask/choice.ts";
import { editSetting } from "../../../lib/config/edit.ts";
import type { Hub } from "../../../lib/hub/hub.ts";
import { Problem } from "../../../lib/input/problem.ts";
import { stripControlChars } from "../../../lib/text/format.ts";
import type { Machine } from "../rules/shell.ts";

const CHOICES = new Map<string | undefined, "ask" | "run">([
  ["Ask me before each command", "ask"],
  ["Run commands unconfined", "run"],
]);

export const NO_ROOM = "the disk of the temp folder is full";

export function howToGetOne(failure: string): string {
  if (failure === NO_ROOM) return "Free some space, and it starts with the next command.";
  if (process.platform !== "linux") return "The sandbox needs Linux, WSL 2 or macOS.";
  if (/not installed|not found/.test(failure))
    return "Install it: sudo apt-get install bubblewrap socat (or with dnf or pacman), then /reload.";
  return "Bubblewrap needs user namespaces, which a container or Ubuntu's AppArmor may forbid: see the pack's docs/guard.md.";
}

/** What becomes of commands on a machine where the sandbox does not work. */
export class WithoutSandbox {
  readonly #hub: Hub;
  #chosen: "ask" | "run" | undefined;

  constructor(hub: Hub) {
    this.#hub = hub;
  }

  async decide(failure: string): Promise<Machine["sandbox"]> {
    const hub = this.#hub;
    const problem = `There is no working sandbox. Tried ${process.platform === "darwin" ? "sandbox-exec" : "bubblewrap"} through sandbox-runtime: ${failure}. ${howToGetOne(failure)}`;
    if ((await hub.settings())["guard.sandbox"] === "required") {
      hub.setStatus("sandbox", "no sandbox: commands refused");
      throw new Problem(403, `guard.sandbox is "required", so no command can run. ${problem} Tell the user.`);
    }
    // A command can bring this about, so it must not be a way out of the sandbox.
    if (failure === NO_ROOM) {
      hub.setStatus("sandbox", "no sandbox: disk full");
      hub.warnOnce(`The sandbox cannot start, since ${NO_ROOM}. Until there is room, each command needs your yes.`);
      return "none, so ask";
    }
    const known = async (): Promise<"ask" | "run" | undefined> =>
      (await hub.settings())["guard.withoutSandbox"] ?? this.#chosen;
    // A rule is judged again in its question's turn, and must not then wait for another.
    const choice = (await known()) ?? (await hub.asking(async () => (await known()) ?? this.#ask(problem)));
    hub.setStatus("sandbox", choice === "run" ? "no sandbox: unconfined" : "no sandbox: asks");
    if (choice === "run" && !hub.attended) hub.warnOnce(`${problem} Commands run unconfined.`);
    return choice === "run" ? "none" : "none, so ask";
  }

  async #ask(problem: string): Promise<"ask" | "run"> {
    const hub = this.#hub;
    if (!hub.attended) {
      this.#chosen = "run";
      return "run";
    }
    const text = stripControlChars(`${problem}\n\nUntil then, how should the agent's commands run?`);
    const options = [...CHOICES.keys()].map(String);
    const choice = CHOICES.get(
      await choose(hub.ctx, { text, options, timeout: hub.patienceMs, signal: hub.ctx.signal }),
    );
    if (choice) await hub.attempt(() => editSetting(hub.agentDir, "guard.withoutSandbox", [], () => choice));
    this.#chosen = choice ?? "ask";
    return this.#chosen;
  }
}

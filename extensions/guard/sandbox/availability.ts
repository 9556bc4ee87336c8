import { editSetting } from "../../../lib/config/edit.ts";
import type { Settings } from "../../../lib/config/settings.ts";
import type { Needs } from "../../../lib/hub/extension.ts";
import type { Deny } from "../../../lib/policy/rule.ts";
import type { SandboxState } from "../rules/shell.ts";

const CHOICES = new Map<string | undefined, "ask" | "run">([
  ["Ask me before each command that may change something", "ask"],
  ["Run commands unconfined", "run"],
]);

export const SANDBOX_STATUS = "guard.sandbox";
export const DISK_FULL = "the disk of the temp folder is full";

export function sandboxAdvice(failure: string): string {
  if (failure === DISK_FULL) return "Free some space, and it starts with the next command.";
  if (process.platform === "darwin")
    return "It cannot start inside another sandbox: see the pack's docs/sandbox-macos.md.";
  if (process.platform !== "linux") return "The sandbox needs Linux, WSL 2 or macOS.";
  if (/not installed|not found/.test(failure))
    return "Install it: sudo apt-get install bubblewrap (or with dnf or pacman), then /reload.";
  return "Bubblewrap needs user namespaces, which a container or Ubuntu's AppArmor may forbid: see the pack's docs/sandbox.md.";
}

/** What becomes of commands on a machine where the sandbox does not work. */
export class WithoutSandbox {
  readonly #services: Needs<"session" | "notices" | "asker">;
  #asked: Promise<void> | undefined;
  #chosen: "ask" | "run" | undefined;

  constructor(services: Needs<"session" | "notices" | "asker">) {
    this.#services = services;
  }

  /** Until the person has chosen, each command asks. */
  decide(failure: string, settings: Settings): SandboxState | Deny {
    if (settings["guard.sandbox"] === "required") {
      const reason = `guard.sandbox is "required", so no command can run. ${describe(failure)} Tell the user.`;
      return { kind: "deny", reason };
    }
    // A command can fill the disk, so that must not be a way out of the sandbox.
    if (failure === DISK_FULL) return "stopped, so always ask";
    return (settings["guard.withoutSandbox"] ?? this.#chosen) === "run" ? "none" : "none, so ask";
  }

  /** Tells the person. They choose at the first command that `mayChange` something. */
  async announce(failure: string, settings: Settings, mayChange: boolean): Promise<void> {
    const { notices, asker } = this.#services;
    const show = (state: string): void => notices.setStatus(SANDBOX_STATUS, `no sandbox: ${state}`);
    if (settings["guard.sandbox"] === "required") return show("commands refused");
    if (failure === DISK_FULL) {
      notices.warnOnce(
        `The sandbox cannot start, since ${DISK_FULL}. Until there is room, each command needs your yes.`,
      );
      return show("disk full");
    }
    if (!settings["guard.withoutSandbox"] && mayChange) {
      this.#asked ??= this.#ask(failure);
      await this.#asked;
    }
    const isUnconfined = this.decide(failure, settings) === "none";
    show(isUnconfined ? "unconfined" : "asks");
    if (isUnconfined && !asker.attended) notices.warnOnce(`${describe(failure)} Commands run unconfined.`);
  }

  async #ask(failure: string): Promise<void> {
    const { session, notices, asker } = this.#services;
    if (!asker.attended) {
      this.#chosen = "run";
      return;
    }
    const text = `${describe(failure)}\n\nUntil then, how should the agent's commands run?`;
    const choice = CHOICES.get(await asker.ask({ text, options: [...CHOICES.keys()].map(String) }));
    if (choice) await notices.attempt(() => editSetting(session.agentDir, "guard.withoutSandbox", [], () => choice));
    this.#chosen = choice ?? "ask";
  }
}

function describe(failure: string): string {
  const tried = process.platform === "darwin" ? "sandbox-exec" : "bubblewrap";
  return `There is no working sandbox. Tried ${tried}: ${failure}. ${sandboxAdvice(failure)}`;
}

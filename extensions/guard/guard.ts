import { isDeepStrictEqual } from "node:util";
import type { Settings } from "../../lib/config/settings.ts";
import type { Needs } from "../../lib/hub/extension.ts";
import type { Action } from "../../lib/policy/action.ts";
import { readOnlyRule, WHILE_PLANNING } from "../../lib/policy/read-only.ts";
import type { Allow, Policy, Rule } from "../../lib/policy/rule.ts";
import { lazy } from "../../lib/runtime/lazy.ts";
import { Approvals } from "./approvals.ts";
import { detailOf } from "./detail.ts";
import { FileLock } from "./file-lock.ts";
import { checkCall } from "./rules/calls.ts";
import { narrowSearch } from "./rules/files.ts";
import type { PolicyContext } from "./rules/finding.ts";
import { Places } from "./rules/places.ts";
import type { Shell, ShellServices } from "./shell.ts";

type GuardServices = ShellServices & Needs<"project">;

const READ_ONLY = readOnlyRule({
  name: 'guard.level "readonly"',
  instead: "Describe the change instead, or ask the user to change that setting.",
  also: WHILE_PLANNING,
});

/** The guard's rule: its level, its lists, and what holds at every level. */
export class Guard implements Policy {
  readonly approvals: Approvals;
  readonly fileLock: FileLock;
  /** Loaded with the first command. */
  readonly shell: () => Promise<Shell>;
  readonly #services: GuardServices;
  #loadedShell: Shell | undefined;
  #last: PolicyContext | undefined;

  constructor(services: GuardServices) {
    const { config } = services;
    this.#services = services;
    this.approvals = new Approvals(services);
    this.fileLock = new FileLock(services.pi);
    services.pi.on("agent_settled", () => {
      this.#last = undefined;
    });
    this.shell = lazy(async () => {
      const { Shell } = await import("./shell.ts");
      this.#loadedShell = new Shell(services, this.approvals, this.fileLock, async () =>
        this.policy(await config.settings()),
      );
      return this.#loadedShell;
    });
  }

  policy(settings: Settings): PolicyContext {
    const { session, project } = this.#services;
    const allowed = this.approvals.allowed(settings);
    const places = new Places({ dir: session.ctx.cwd, repo: project.repo }, session.agentDir, settings, allowed.paths);
    return { settings, allowed, places, tempDir: this.#loadedShell?.sandbox.tempDir };
  }

  readonly prepare: Policy["prepare"] = async (action, { settings }) => {
    const level = settings["guard.level"];
    this.#services.notices.setStatus("guard", level === "supervised" ? undefined : `guard: ${level}`);
    if (action.kind === "run") await (await this.shell()).prepare(settings);
    return undefined;
  };

  readonly rule: Rule = async (action, context) => {
    const readOnly = context.settings["guard.level"] === "readonly" ? await READ_ONLY(action, context) : undefined;
    if (readOnly?.kind === "deny") return readOnly;

    const policy = this.#policyFor(action, context.settings);
    const command = action.kind === "run" ? await (await this.shell()).judge(action.script, policy) : undefined;
    const findings = [...checkCall(action, policy), ...(command?.findings ?? [])];
    const subject = command ? "command" : "call";
    const verdict =
      findings.length > 0 ? this.approvals.verdict(findings, policy, subject, detailOf(action)) : undefined;
    if (verdict?.kind === "deny") return verdict;

    const [searched] = action.kind === "read" && action.deep ? action.paths : [];
    const narrowed = searched ? narrowSearch(searched, action.input.glob, policy) : readOnly;
    if (narrowed?.kind === "deny") return narrowed;
    const form: Allow = { ...narrowed, kind: "allow", placement: command?.placement };
    return verdict ? { ...verdict, form } : form;
  };

  /** Finding every place takes longer than a read, so a run of reads finds them once. */
  #policyFor({ kind }: Action, settings: Settings): PolicyContext {
    const last = this.#last;
    const holds =
      kind === "read" &&
      last?.settings === settings &&
      isDeepStrictEqual(last.allowed, this.approvals.allowed(settings));
    const policy = holds ? last : this.policy(settings);
    this.#last = kind === "read" ? policy : undefined;
    return policy;
  }
}

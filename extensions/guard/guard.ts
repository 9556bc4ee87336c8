import { isDeepStrictEqual } from "node:util";
import type { Settings } from "../../lib/config/schema.ts";
import type { Extension } from "../../lib/hub/extension.ts";
import type { Action } from "../../lib/policy/action.ts";
import type { Rule } from "../../lib/policy/gate.ts";
import { readOnlyRule, WHILE_PLANNING } from "../../lib/policy/read-only.ts";
import { Approvals } from "./approvals.ts";
import { detailOf } from "./detail.ts";
import { FileLock } from "./file-lock.ts";
import { checkCall } from "./rules/calls.ts";
import { narrowSearch } from "./rules/files.ts";
import type { PolicyContext } from "./rules/finding.ts";
import { Places } from "./rules/places.ts";
import type { Shell } from "./shell.ts";

export const READ_ONLY = readOnlyRule({
  name: 'guard.level "readonly"',
  instead: "Describe the change instead, or ask the user to change that setting.",
  also: WHILE_PLANNING,
});

/** The guard's rule: its level, its lists, and what holds at every level. */
export class Guard {
  readonly approvals: Approvals;
  readonly fileLock: FileLock;
  /** Loaded with the first command. */
  readonly shell: () => Promise<Shell>;
  readonly #extension: Extension;
  readonly #repo: string;
  #loadedShell: Shell | undefined;
  #last: PolicyContext | undefined;

  constructor(extension: Extension, repo: string) {
    const { hub } = extension;
    this.#extension = extension;
    this.#repo = repo;
    this.approvals = new Approvals(extension);
    this.fileLock = new FileLock(extension.pi);
    extension.pi.on("agent_settled", () => {
      this.#last = undefined;
    });
    this.shell = hub.lazy(async () => {
      const { Shell } = await hub.load(() => import("./shell.ts"));
      this.#loadedShell = new Shell(extension, this.approvals, this.fileLock, async () =>
        this.policy(await hub.settings()),
      );
      return this.#loadedShell;
    });
  }

  policy(settings: Settings): PolicyContext {
    const { hub } = this.#extension;
    const allowed = this.approvals.allowed(settings);
    const places = new Places({ dir: hub.ctx.cwd, repo: this.#repo }, hub.agentDir, settings, allowed.paths);
    return { settings, allowed, places, tempDir: this.#loadedShell?.sandbox.tempDir };
  }

  readonly rule: Rule = async (action, context) => {
    const { hub } = this.#extension;
    const level = context.settings["guard.level"];
    hub.setStatus("guard", level === "supervised" ? undefined : `guard: ${level}`);
    const narrowed = level === "readonly" ? await READ_ONLY(action, context) : undefined;
    if (narrowed?.kind === "deny") return narrowed;

    const policy = this.#policyFor(action, context.settings);
    const findings = checkCall(action, policy);
    if (action.kind === "run") findings.push(...(await (await this.shell()).check(action.script, policy)));
    const subject = action.kind === "run" ? "command" : "call";
    const verdict = findings.length > 0 ? this.approvals.verdict(findings, subject, detailOf(action)) : undefined;
    if (verdict?.kind === "deny") return verdict;
    const [searched] = action.kind === "read" && action.deep ? action.paths : [];
    const form = searched ? narrowSearch(searched, action.input.glob, policy) : narrowed;
    if (!verdict || form?.kind === "deny") return form;
    return { ...verdict, form: form?.kind === "allow" ? form : undefined };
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

import {
  type BashOperations,
  createBashToolDefinition,
  createLocalBashOperations,
  getShellConfig,
} from "@earendil-works/pi-coding-agent";
import type { Settings } from "../../lib/config/settings.ts";
import { absolutePath } from "../../lib/fs/tool-path.ts";
import { withGit } from "../../lib/git/run.ts";
import type { Needs } from "../../lib/hub/extension.ts";
import type { Launcher } from "../../lib/hub/offers.ts";
import type { Admitted } from "../../lib/policy/gate.ts";
import type { Placement } from "../../lib/policy/rule.ts";
import type { AnalyzedScript } from "../../lib/shell/analysis.ts";
import type { Approvals } from "./approvals.ts";
import type { FileLock } from "./file-lock.ts";
import type { Finding, PolicyContext } from "./rules/finding.ts";
import type { Change } from "./rules/hazards.ts";
import { judgeShell, type ShellEnvironment } from "./rules/shell.ts";
import { SANDBOX_STATUS, WithoutSandbox } from "./sandbox/availability.ts";
import { missedSecrets, withoutSecrets } from "./sandbox/environment.ts";
import { type Job, Sandbox, type SandboxServices } from "./sandbox/sandbox.ts";

export type ShellServices = SandboxServices & Needs<"pi" | "config" | "asker">;
type Bash = ReturnType<typeof createBashToolDefinition>;

/** The model's shell: it judges a command for the gate, and runs it where the verdict places it. */
export class Shell {
  readonly sandbox: Sandbox;
  readonly #services: ShellServices;
  readonly #fileLock: FileLock;
  readonly #withoutSandbox: WithoutSandbox;

  constructor(services: ShellServices, approvals: Approvals, fileLock: FileLock, policy: () => Promise<PolicyContext>) {
    this.#services = services;
    this.#fileLock = fileLock;
    this.sandbox = new Sandbox(services, approvals, policy);
    this.#withoutSandbox = new WithoutSandbox(services);
  }

  /** Starts the sandbox, or else settles with the person what happens without one. */
  async prepare(settings: Settings): Promise<void> {
    const failure = await this.#failure(settings);
    if (failure) await this.#withoutSandbox.announce(failure, settings);
    else this.#services.notices.setStatus(SANDBOX_STATUS, undefined);
  }

  async judge(script: AnalyzedScript, policy: PolicyContext): Promise<{ findings: Finding[]; placement?: Placement }> {
    const { settings, places } = policy;
    const failure = await this.#failure(settings);
    const usual = settings["guard.sandbox"] === "off" ? "none" : "works";
    const sandbox = failure ? this.#withoutSandbox.decide(failure, settings) : usual;
    if (typeof sandbox !== "string") return { findings: [sandbox] };
    const git: ShellEnvironment["git"] = (args) =>
      withGit(this.#services.offers, places.workspace, (git) => git.raw(args)).catch(() => "");
    return judgeShell(script, policy, {
      sandbox,
      git,
      changes: (dir) => this.#changes(dir),
    });
  }

  async launcher(program: string, writable: string[]): Promise<Launcher | undefined> {
    const settings = await this.#services.config.settings();
    return settings["guard.sandbox"] !== "off" ? this.sandbox.launcher(program, writable) : undefined;
  }

  readonly execute: Bash["execute"] = async (id, input, ...rest) => {
    const { pi, session, config, gate } = this.#services;
    const job = jobOf(gate.take("bash", id, input), input.command);
    const settings = await config.settings();
    const { shellCommandPrefix: commandPrefix, shellPath: given } = pi.getSettings();
    const shellPath = given?.startsWith("~") ? absolutePath(given, session.ctx.cwd) : given;
    const local = createLocalBashOperations({ shellPath });
    const run = job === "host" ? local.exec : this.sandbox.confine(job, local, getShellConfig(shellPath).shell);
    const exec: BashOperations["exec"] = async (command, cwd, { env = process.env, ...options }) => {
      try {
        const kept = withoutSecrets(env, settings["guard.passEnv"]);
        const missed = missedSecrets(env, kept, input.command);
        const onData = (data: Buffer): void => {
          missed.see(data);
          options.onData(data);
        };
        const ended = await run(command, cwd, { ...options, onData, env: kept });
        options.onData(Buffer.from(missed.note(ended.exitCode !== 0)));
        return ended;
      } catch (error) {
        const isOurs = timeout !== input.timeout && String(error).includes("timeout:");
        if (isOurs) options.onData(Buffer.from("\n[Sandbox] It reached the limit in guard.commandMinutes."));
        throw error;
      }
    };
    const limit = settings["guard.commandMinutes"] * 60;
    const timeout = job === "host" ? input.timeout : Math.min(input.timeout ?? limit, limit);
    const bash = createBashToolDefinition(session.ctx.cwd, { commandPrefix, operations: { exec } });
    const isAlone = job !== "host" && job.tracking !== undefined;
    return this.#fileLock.runCommand(() => bash.execute(id, { ...input, timeout }, ...rest), isAlone);
  };

  /** Why there is no sandbox, where one is wanted. */
  async #failure(settings: Settings): Promise<string | undefined> {
    return settings["guard.sandbox"] === "off" ? undefined : this.sandbox.failure();
  }

  /** Where git cannot tell, there may be anything. */
  async #changes(dir: string): Promise<Change[]> {
    const status = ["status", "--porcelain", "--ignored", "--untracked-files=normal"];
    const listing = await withGit(this.#services.offers, dir, (git) => git.raw(status)).catch(() => "M\n??\n!!");
    const kindOf = (line: string): Change =>
      line.startsWith("??") ? "untracked" : line.startsWith("!!") ? "ignored" : "tracked";
    return listing.split("\n").filter(Boolean).map(kindOf);
  }
}

/** A call that the gate has not seen runs in the sandbox, or not at all. */
function jobOf(admitted: Admitted | undefined, command: string): Job | "host" {
  const placement = admitted?.verdict.placement;
  if (!placement || admitted.action.kind !== "run") {
    return { in: "sandbox", source: command, background: false, unlocked: [], named: [] };
  }
  if (placement.in === "host") return "host";
  const { source, commands, background } = admitted.action.script;
  const isAwaited = commands.some(({ name }) => /^(?:wait|p?kill)$/.test(name?.value ?? ""));
  return { ...placement, in: placement.in, source, background: background && !isAwaited };
}

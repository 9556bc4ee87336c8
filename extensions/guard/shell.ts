import {
  type BashOperations,
  createBashToolDefinition,
  createLocalBashOperations,
  getShellConfig,
} from "@earendil-works/pi-coding-agent";
import { absolutePath } from "../../lib/fs/tool-path.ts";
import { withGit } from "../../lib/git/run.ts";
import type { Extension } from "../../lib/hub/extension.ts";
import type { Launcher } from "../../lib/hub/offers.ts";
import type { Allow } from "../../lib/policy/gate.ts";
import type { ShellScript } from "../../lib/shell/script.ts";
import type { Approvals } from "./approvals.ts";
import type { FileLock } from "./file-lock.ts";
import type { Finding, PolicyContext } from "./rules/finding.ts";
import type { Change } from "./rules/hazards.ts";
import { type Judged, judgeShell, type Machine } from "./rules/shell.ts";
import { WithoutSandbox } from "./sandbox/availability.ts";
import { missedSecrets, withoutSecrets } from "./sandbox/environment.ts";
import { type Job, Sandbox } from "./sandbox/sandbox.ts";

type Bash = ReturnType<typeof createBashToolDefinition>;

/** The model's shell: each command is judged, placed, and then run where it was placed. */
export class Shell {
  readonly sandbox: Sandbox;
  readonly #extension: Extension;
  readonly #fileLock: FileLock;
  readonly #withoutSandbox: WithoutSandbox;
  /** Where the latest judgement of a script put it. */
  readonly #placed = new WeakMap<ShellScript, Judged["placement"]>();
  /** By call. A call that the gate has not seen runs in the sandbox, or not at all. */
  readonly #jobs = new Map<string, Job | "host">();

  constructor(extension: Extension, approvals: Approvals, fileLock: FileLock, policy: () => Promise<PolicyContext>) {
    this.#extension = extension;
    this.#fileLock = fileLock;
    this.sandbox = new Sandbox(extension.hub, approvals, policy);
    this.#withoutSandbox = new WithoutSandbox(extension.hub);
    extension.pi.on("agent_settled", () => this.#jobs.clear());
  }

  async judge(script: ShellScript, policy: PolicyContext, sandbox: Machine["sandbox"]): Promise<Judged> {
    const git: Machine["git"] = (args) =>
      withGit(this.#extension.hub, policy.places.workspace, (git) => git.raw(args)).catch(() => "");
    return judgeShell(script, policy, { sandbox, git, changes: (dir) => this.#changes(dir) });
  }

  async check(script: ShellScript, policy: PolicyContext): Promise<Finding[]> {
    const failure = policy.settings["guard.sandbox"] === "off" ? "off" : await this.sandbox.failure();
    const sandbox =
      failure === undefined ? "works" : failure === "off" ? "none" : await this.#withoutSandbox.decide(failure);
    if (sandbox === "works") this.#extension.hub.setStatus("sandbox", undefined);
    const { findings, placement } = await this.judge(script, policy, sandbox);
    this.#placed.set(script, placement);
    return findings;
  }

  /** A command that a read-only rule has passed takes the read-only form, whatever it asked for. */
  async place(id: string, script: ShellScript, allowed: Allow): Promise<void> {
    const placement = this.#placed.get(script);
    if (!placement) return;
    const isReadOnly = allowed.command !== undefined && (await this.#isOn()) && !(await this.sandbox.failure());
    const where = isReadOnly ? "read-only" : placement.in;
    const { source, commands } = script;
    const background = script.background && !commands.some(({ name }) => /^(?:wait|p?kill)$/.test(name?.value ?? ""));
    const tracking = isReadOnly ? undefined : placement.tracking;
    this.#jobs.set(id, where === "host" ? where : { ...placement, in: where, source, background, tracking });
  }

  async launcher(program: string, writable: string[]): Promise<Launcher | undefined> {
    return (await this.#isOn()) ? this.sandbox.launcher(program, writable) : undefined;
  }

  readonly execute: Bash["execute"] = async (id, input, ...rest) => {
    const { pi, hub } = this.#extension;
    const job = this.#jobs.get(id) ?? {
      in: "sandbox",
      source: input.command,
      background: false,
      unlocked: [],
      named: [],
    };
    this.#jobs.delete(id);
    const settings = await hub.settings();
    const { shellCommandPrefix: commandPrefix, shellPath: given } = pi.getSettings();
    const shellPath = given?.startsWith("~") ? absolutePath(given, hub.ctx.cwd) : given;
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
    const bash = createBashToolDefinition(hub.ctx.cwd, { commandPrefix, operations: { exec } });
    const isAlone = job !== "host" && job.tracking !== undefined;
    return this.#fileLock.runCommand(() => bash.execute(id, { ...input, timeout }, ...rest), isAlone);
  };

  async #isOn(): Promise<boolean> {
    return (await this.#extension.hub.settings())["guard.sandbox"] !== "off";
  }

  /** Where git cannot tell, there may be anything. */
  async #changes(dir: string): Promise<Change[]> {
    const status = ["status", "--porcelain", "--ignored", "--untracked-files=normal"];
    const listing = await withGit(this.#extension.hub, dir, (git) => git.raw(status)).catch(() => "M\n??\n!!");
    const kindOf = (line: string): Change =>
      line.startsWith("??") ? "untracked" : line.startsWith("!!") ? "ignored" : "tracked";
    return listing.split("\n").filter(Boolean).map(kindOf);
  }
}

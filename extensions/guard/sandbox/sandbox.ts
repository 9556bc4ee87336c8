import { execFile } from "node:child_process";
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { type BashOperations, getShellConfig } from "@earendil-works/pi-coding-agent";
import { isDiskFull } from "../../../lib/fs/disk.ts";
import { isUnder } from "../../../lib/fs/path.ts";
import type { Needs } from "../../../lib/hub/extension.ts";
import type { Launcher } from "../../../lib/hub/offers.ts";
import { Problem } from "../../../lib/input/problem.ts";
import type { Placement } from "../../../lib/policy/rule.ts";
import { messageOf, sanitizeLine } from "../../../lib/text/format.ts";
import type { Approvals } from "../approvals.ts";
import type { PolicyContext } from "../rules/finding.ts";
import { DISK_FULL } from "./availability.ts";
import { cacheVariables, ownCache, writableCaches } from "./caches.ts";
import { npmVariables, strippedNames, withoutSecrets } from "./environment.ts";
import { explain } from "./explain.ts";
import { loopbackPorts, usualHosts } from "./known-hosts.ts";
import { Network } from "./network.ts";
import { profileOf } from "./profile.ts";
import { Runtime } from "./runtime.ts";
import { limits, openCommand, preamble, quote } from "./script.ts";

const KEPT_OUTPUT_BYTES = 16_384;
const NOTHING_APPROVED = { unlocked: [], named: [] };

export interface SandboxServices extends Needs<"session" | "notices" | "gate" | "offers"> {
  earlyRuntime(): Runtime | undefined;
}

/** One command of the model's that is to be confined. */
export interface Job extends Omit<Placement, "in" | "hasSandbox"> {
  in: Exclude<Placement["in"], "host">;
  /** As the model wrote it. */
  source: string;
  background: boolean;
}

/** Starts the sandbox on first use, proves that it holds, and runs commands in it. */
export class Sandbox {
  readonly #services: SandboxServices;
  readonly #policy: () => Promise<PolicyContext>;
  readonly #network: Network;
  #starting: Promise<Runtime | string> | undefined;
  #runtime: Runtime | undefined;
  #usual: Promise<string[]> | undefined;

  constructor(services: SandboxServices, approvals: Approvals, policy: () => Promise<PolicyContext>) {
    this.#services = services;
    this.#policy = policy;
    this.#network = new Network({
      gate: services.gate,
      offers: services.offers,
      approvals,
      policy,
      usualHosts: ({ places }) => (this.#usual ??= usualHosts(places, this.#runtime?.ownDir ?? "/")),
    });
  }

  get tempDir(): string | undefined {
    return this.#runtime?.tempDir;
  }

  /** Why there is no sandbox, if there is none. */
  async failure(): Promise<string | undefined> {
    const started = await this.#started();
    return typeof started === "string" ? started : undefined;
  }

  /** Runs a command through `local`, and adds to its output what the sandbox did to it. */
  confine(job: Job, local: BashOperations, shell: string): BashOperations["exec"] {
    return async (command, cwd, { onData, env = process.env, ...options }) => {
      const runtime = await this.#started();
      if (typeof runtime === "string") throw new Error(`Refused: the sandbox has stopped working (${runtime}).`);
      const { settings, places, allowed } = await this.#policy();
      const { tempDir } = runtime;
      const id = crypto.randomUUID();
      const work = [
        places.workspace,
        ...(places.git ? [places.git.common] : []),
        ...places.allowed.expand(),
        ...writableCaches(),
      ];
      const profile = profileOf(
        places,
        { sandbox: [...work, tempDir], "read-only": [tempDir], open: ["/"] }[job.in],
        job,
      );
      const relayed = job.in === "sandbox" ? loopbackPorts([command, ...allowed.hosts], places) : undefined;
      const wrapped =
        job.in === "open"
          ? openCommand(runtime.programs.bwrapPath ?? "", profile, shell, command)
          : await runtime.request("wrap", {
              id,
              shell,
              profile,
              command: `${limits(settings)}; ${preamble(tempDir, relayed)}; ${command}`,
            });
      // Other programs write all over the machine meanwhile, so only the workspace is watched.
      const paths = profile.watched.filter((path) => job.in !== "open" || work.some((dir) => isUnder(dir, path)));
      const quarantineDir = join(places.agentDir, "belay", "refused");
      await runtime.request("watch", { id, paths, config: job.tracking, quarantineDir });

      let tail = Buffer.alloc(0);
      const keep = (data: Buffer): void => {
        tail = Buffer.concat([tail, data]).subarray(-KEPT_OUTPUT_BYTES);
        onData(data);
      };
      if (relayed) this.#network.opened(id, job.source);
      const variables = { ...env, ...npmVariables(runtime.ownDir), ...(job.in === "open" ? {} : cacheVariables()) };
      const running = local.exec(`exec ${wrapped}`, cwd, { ...options, onData: keep, env: variables });
      const exitCode = await running.then(
        ({ exitCode }) => exitCode,
        () => null,
      );
      this.#network.closed(id);

      const report = await runtime.request("done", { id });
      const ending = { ...report, exitCode, output: tail.toString(), background: job.background };
      const notes = explain(ending, { in: job.in, workspace: places.workspace, tempDir, settings });
      if (notes.length > 0) onData(Buffer.from(`\n[Sandbox] ${notes.join("\n")}`));
      await running;
      return { exitCode: exitCode || (report.quarantined.length + report.restored.length > 0 ? 1 : exitCode) };
    };
  }

  /** A program that runs `program` confined, with no network, and able to write only `writable`. */
  async launcher(program: string, writable: string[]): Promise<Launcher | undefined> {
    const runtime = await this.#started();
    if (runtime === DISK_FULL)
      throw new Problem(409, `${program} cannot be confined, since ${DISK_FULL}. Free some space.`);
    if (typeof runtime === "string") return undefined;
    const { settings, places } = await this.#policy();
    const id = crypto.randomUUID();
    const { shell } = getShellConfig();
    const profile = profileOf(places, [...writable, runtime.tempDir], NOTHING_APPROVED);
    // A masked file would show as changed.
    profile.hidden = profile.hidden.filter(
      (path) => places.credentials.includes(path) && !isUnder(places.workspace, path),
    );
    const command = `${preamble(runtime.tempDir, undefined)}; eval "exec ${program} $BELAY_ARGUMENTS"`;
    const wrapped = await runtime.request("wrap", { id, shell, profile, command });
    const kept = withoutSecrets(process.env, settings["guard.passEnv"]);
    const secrets = strippedNames(process.env, kept);
    const path = join(runtime.ownDir, id);
    const script = [
      `#!${shell}`,
      `unset ${secrets.join(" ")}`,
      `export BELAY_ARGUMENTS=$(printf '%q ' "$@")`,
      `exec ${wrapped}`,
    ];
    writeFileSync(path, script.join("\n"), { mode: 0o700 });
    return {
      path,
      release: async () => {
        rmSync(path, { force: true });
        await runtime.request("done", { id });
      },
    };
  }

  #started(): Promise<Runtime | string> {
    if (this.#runtime?.isRunning === false) this.#starting = this.#runtime = undefined;
    this.#starting ??= this.#start();
    return this.#starting;
  }

  async #start(): Promise<Runtime | string> {
    let runtime: Runtime | undefined;
    try {
      runtime = this.#services.earlyRuntime() ?? new Runtime(this.#services.session);
      runtime.checkConnection = (host, port) => this.#network.refusal(host, port);
      for (const warning of await runtime.request("start", runtime.programs))
        this.#services.notices.warnOnce(`Sandbox: ${warning}`);
      await probe(runtime);
    } catch (error) {
      const isFull = isDiskFull(tmpdir());
      await runtime?.close();
      if (!isFull) return sanitizeLine((error as { stderr?: string }).stderr || messageOf(error), 300);
      // The next command tries again.
      this.#starting = undefined;
      return DISK_FULL;
    }
    await this.#services.notices.attempt(
      () => mkdirSync(ownCache(), { recursive: true, mode: 0o700 }),
      "Confined commands have no package cache: ",
    );
    this.#runtime = runtime;
    return runtime;
  }
}

/** Having the programs proves nothing: a container may forbid what they need. */
async function probe(runtime: Runtime): Promise<void> {
  const [allowed, forbidden] = [join(runtime.tempDir, "probe"), join(runtime.ownDir, "probe")];
  const { shell } = getShellConfig();
  const profile = { writable: [runtime.tempDir], locked: [], hidden: [], shown: [], watched: [] };
  const command = `: > ${quote(allowed)}; (: > ${quote(forbidden)}) 2>/dev/null; true`;
  await promisify(execFile)(shell, ["-c", await runtime.request("wrap", { id: "probe", shell, profile, command })], {
    timeout: 20_000,
  });
  await runtime.request("done", { id: "probe" });
  if (!existsSync(allowed) || existsSync(forbidden)) throw new Error("a trial command was not confined");
  rmSync(allowed);
}

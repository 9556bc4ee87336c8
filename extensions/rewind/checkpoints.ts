import { tmpdir } from "node:os";
import { isUnder, realLocation } from "../../lib/fs/path.ts";
import type { Needs } from "../../lib/hub/extension.ts";
import type { Uncovered } from "../../lib/hub/offers.ts";
import type { Action } from "../../lib/policy/action.ts";
import { workspaceOf } from "../../lib/project/workspace.ts";
import { namedPaths } from "../../lib/shell/named-paths.ts";
import { count, messageOf } from "../../lib/text/format.ts";
import { currentReply, STEP_ENTRY } from "./entries.ts";
import { GapNotice, gapsIn } from "./gaps.ts";
import { Recorder } from "./recorder.ts";
import { pathIn } from "./tree/path.ts";
import { BY_JOB } from "./window.ts";
import { algorithmIn, describeWorkspace, openStore } from "./workspace.ts";

export type CheckpointServices = Needs<"pi" | "session" | "config" | "offers" | "notices">;

/** A scan that is no older than this stands for the state before a call. A question takes longer. */
const FRESH_MS = 100;
const MAX_NAMED = 2000;
const JOB_CHECK_MS = 1000;
const PROGRESS_AFTER_MS = 1000;

/** Opens a window before a call that can write, and closes it after the last one that runs beside it. */
export class Checkpoints {
  readonly #services: CheckpointServices;
  readonly #gapNotice: GapNotice;
  #recorder: Recorder | undefined;
  /** The ids of the calls in the window. A provider may give several one id. */
  readonly #calls: string[] = [];
  /** Whether the call that started last is among them. */
  #isLastAdmitted = false;
  /** Pi judges all calls of a reply before it runs any, and a question about one may take minutes. */
  #isRunning = false;
  #scannedAt = 0;
  #named = new Set<string>();
  #jobCheck: NodeJS.Timeout | undefined;
  #slowSince: number | undefined;

  constructor(services: CheckpointServices) {
    const { pi, session, notices } = services;
    this.#services = services;
    this.#gapNotice = new GapNotice(notices, session.subagent !== undefined);
    pi.on("tool_execution_start", ({ parentToolCallId }) => {
      this.#isLastAdmitted = false;
      this.#isRunning ||= parentToolCallId !== undefined && this.#calls.length > 0;
    });
    pi.on("tool_execution_end", ({ toolCallId, durationMs }) =>
      this.#calls.length > 0 ? this.#attempt(() => this.#afterCall(toolCallId, durationMs !== undefined)) : undefined,
    );
    pi.on("turn_end", () => (this.#calls.length > 0 ? this.#attempt(() => this.#close()) : undefined));
    pi.on("user_bash", () => {
      const window = this.#recorder?.window;
      if (window) window.sharedSince ??= Date.now();
    });
    pi.on("agent_settled", () => {
      const recorder = this.#recorder;
      void this.#attempt(() => recorder?.endTurn());
    });
    session.onMove(() => this.#release());
    session.onEnd(() => this.#release());
  }

  /** It stays with its root while the agent deletes or makes a `.git`. */
  recorder(root = this.#recorder?.root ?? workspaceOf(this.#services.session.ctx.cwd).top): Recorder {
    if (this.#recorder?.root === root) return this.#recorder;
    void this.#attempt(() => this.#release());
    const { pi, session, config, offers } = this.#services;
    this.#recorder = new Recorder({
      workspace: describeWorkspace(root, session),
      store: openStore(root, session.agentDir),
      algorithm: algorithmIn(root),
      offers,
      limits: async () => {
        const settings = await config.settings();
        return { bytes: settings["rewind.maxMegabytes"] * 2 ** 20, days: settings["rewind.days"] };
      },
      onStep: (id, key) => {
        if (this.#calls.length > 0 && key === this.#recorder?.window?.key) pi.appendEntry(STEP_ENTRY, id);
      },
      onSightings: (sightings, tree) => this.#gapNotice.see(sightings, tree),
      onProgress: (done, total) => this.#showProgress(done, total),
    });
    return this.#recorder;
  }

  /** A call runs without a checkpoint if none can be taken, and the person is told first. */
  beforeCall(action: Action): Promise<void> {
    return this.#attempt(async () => {
      const { session } = this.#services;
      const recorder = this.recorder();
      const written = writtenBy(action).slice(0, MAX_NAMED);
      const named = written.flatMap((path) => pathIn(recorder.root, path) ?? []);
      await this.#catchUp(named);
      if (!recorder.window || recorder.window.doubt) await recorder.open({ key: currentReply(session) });
      this.#calls.push(action.id);
      this.#isLastAdmitted = true;
      const isOutside = (path: string): boolean =>
        [recorder.root, realLocation(tmpdir())].every((dir) => !isUnder(dir, path));
      recorder.note(named, action.kind === "write" ? written.filter(isOutside) : []);
    });
  }

  /** What of `paths`, which are absolute, could not be brought back. */
  async uncovered(paths: string[]): Promise<Uncovered[]> {
    try {
      const recorder = this.recorder();
      await this.#catchUp(paths.slice(0, MAX_NAMED).flatMap((path) => pathIn(recorder.root, path) ?? []));
      return gapsIn(recorder.tree, paths);
    } catch (error) {
      return paths.map((path) => ({ path, why: `no checkpoint could be taken: ${messageOf(error)}` }));
    }
  }

  /** Runs `work`, which changes files for the person, outside any window. */
  async apart<Result>(recorder: Recorder, work: () => Promise<Result>): Promise<Result> {
    const key = recorder.window?.key;
    clearInterval(this.#jobCheck);
    await recorder.close();
    try {
      return await work();
    } finally {
      this.#scannedAt = 0;
      await recorder.endTurn();
      if (key) await this.#followJobs(recorder, key);
    }
  }

  /** Between turns a window is open only for a background job, which would be credited with what `work` changes. */
  async asPerson(work: () => void): Promise<void> {
    const recorder = this.#recorder;
    this.#scannedAt = 0;
    if (!recorder?.window?.doubt) return work();
    await this.apart(recorder, async () => {
      work();
      await this.#attempt(() => recorder.scan({ isFull: true }));
    });
  }

  async #catchUp(named: string[]): Promise<void> {
    const recorder = this.recorder();
    if (Date.now() - this.#scannedAt < FRESH_MS && named.every((path) => this.#named.has(path))) return;
    const waiting = this.#calls.length > 0 && !this.#isRunning ? recorder.window : undefined;
    if (waiting) await recorder.cancel();
    try {
      await recorder.scan({ named, signal: this.#services.session.ctx.signal });
    } finally {
      if (waiting) await recorder.open({ key: waiting.key });
      if (waiting) recorder.note(waiting.named, waiting.outside);
    }
    this.#scannedAt = Date.now();
    this.#named = new Set(named);
    this.#gapNotice.show();
  }

  async #afterCall(id: string, hasRun: boolean): Promise<void> {
    // One that does not run ends before the next starts, so its id alone may be another's.
    const at = hasRun || this.#isLastAdmitted ? this.#calls.lastIndexOf(id) : -1;
    this.#isRunning ||= hasRun;
    if (at >= 0 && this.#calls.length === 1) return this.#close();
    if (at >= 0) this.#calls.splice(at, 1);
    if (!this.#isRunning && !this.#services.session.ctx.signal?.aborted) await this.#catchUp([]);
  }

  async #close(): Promise<void> {
    const recorder = this.recorder();
    const key = recorder.window?.key;
    try {
      await recorder.close();
    } finally {
      this.#calls.length = 0;
      this.#isRunning = false;
      this.#scannedAt = 0;
    }
    if (key) await this.#followJobs(recorder, key);
  }

  /** What a job writes cannot be told from what the person does meanwhile, so it is offered and not taken for granted. */
  async #followJobs(recorder: Recorder, key: string): Promise<void> {
    const hasJobs = async (): Promise<boolean> => (await this.#services.offers.sandbox?.hasJobs()) === true;
    clearInterval(this.#jobCheck);
    if (!(await hasJobs())) return recorder.logs.clear();
    await recorder.open({ key, doubt: BY_JOB });
    const check = async (): Promise<void> => {
      if ((await hasJobs()) || !recorder.window?.doubt) return;
      clearInterval(this.#jobCheck);
      await recorder.close();
      if (this.#services.session.ctx.isIdle()) await recorder.endTurn();
    };
    this.#jobCheck = setInterval(() => void this.#attempt(check), JOB_CHECK_MS).unref();
  }

  async #release(): Promise<void> {
    const recorder = this.#recorder;
    this.#recorder = undefined;
    this.#scannedAt = 0;
    clearInterval(this.#jobCheck);
    await recorder?.end();
  }

  #showProgress(done?: number, total = 0): void {
    this.#slowSince = done === undefined ? undefined : (this.#slowSince ?? Date.now());
    const isSlow = this.#slowSince !== undefined && Date.now() - this.#slowSince > PROGRESS_AFTER_MS;
    const text = `checkpoint: ${Math.floor(((done ?? 0) / total) * 10) * 10}% of ${count(total, "file")}`;
    if (this.#services.session.isLive) this.#services.notices.setStatus("rewind", isSlow ? text : undefined);
  }

  async #attempt(work: () => unknown): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (error instanceof Error && error.name === "AbortError") return;
      const { code = messageOf(error) } = error as NodeJS.ErrnoException;
      this.#services.notices.warnOnce(
        `No checkpoint could be taken (${code}), so /rewind may not bring back what the agent changes now.`,
      );
    }
  }
}

function writtenBy(action: Action): string[] {
  if (action.kind === "write") return action.paths;
  return action.kind === "run" ? namedPaths(action.script).written : (action.named ?? []);
}

import type { Extension } from "../../lib/hub/extension.ts";
import type { SubagentWorktree } from "../../lib/hub/offers.ts";
import { messageOf } from "../../lib/text/format.ts";
import { type Agent, Catalog, isTrusted } from "./agents/catalog.ts";
import { loadoutOf } from "./agents/loadout.ts";
import { askParent } from "./child/protocol.ts";
import { Inbox } from "./inbox.ts";
import { launchOf } from "./launch.ts";
import { Log } from "./log.ts";
import { Run, type RunHost } from "./run.ts";
import type { Step } from "./view.ts";
import { showRuns } from "./widget.ts";

const TICK_MS = 1000;
const SETTLE_MS = 50;

/** This session's runs: it starts them as places come free, records them and shows them. */
export class RunPool implements RunHost {
  readonly extension: Extension;
  readonly log: Log;
  readonly inbox: Inbox;
  /** The name of the command, as the person types it. */
  readonly command: string;
  /** Called soon after any change. */
  onChange: (() => void) | undefined;

  readonly #vetted: () => boolean;
  readonly #active = new Set<Run>();
  readonly #waiting: (() => void)[] = [];
  #placesTaken = 0;
  #timer: NodeJS.Timeout | undefined;
  #soon = false;

  static async open(extension: Extension, command: string, vetted: () => boolean): Promise<RunPool> {
    return new RunPool(extension, command, vetted, await Log.open(extension));
  }

  private constructor(extension: Extension, command: string, vetted: () => boolean, log: Log) {
    this.extension = extension;
    this.command = command;
    this.#vetted = vetted;
    this.log = log;
    this.inbox = new Inbox(extension, log);
    extension.offers.subagents = {
      count: () => this.#active.size,
      stop: () => this.stop(this.active, "The user stopped it."),
    };
    extension.session.onEnd(async () => {
      this.inbox.close();
      await this.stop(this.active, "The Pi session that started it ended.");
      clearTimeout(this.#timer);
      showRuns([], this);
    });
  }

  get active(): Run[] {
    return [...this.#active];
  }

  catalog(): Catalog {
    return new Catalog(this.extension, this.#vetted());
  }

  async isPlanning(): Promise<boolean> {
    return this.extension.offers.plan?.isOn() || ((await askParent.value?.())?.planning ?? false);
  }

  enlist(agent: Agent, task: string): Run {
    const run = new Run(agent.name, task, this);
    this.#active.add(run);
    this.changed(run);
    this.extension.offers.board?.ran(`${agent.name} ${run.id}`);
    return run;
  }

  /** Starts `run` once a place is free, with the authority that the parent has then, and waits for its end. */
  async perform(
    run: Run,
    agent: Agent,
    readOnly: boolean,
    places: number,
    borrow?: () => Promise<SubagentWorktree>,
  ): Promise<void> {
    const { extension } = this;
    while (run.active && this.#placesTaken >= places) {
      await Promise.race([run.over, new Promise<void>((resolve) => this.#waiting.push(resolve))]);
    }
    if (!run.active) return;
    this.#placesTaken++;
    try {
      const settings = await extension.config.settings();
      const loadout = loadoutOf(agent, readOnly || (await this.isPlanning()), extension, settings);
      for (const warning of loadout.warnings) extension.notices.warnOnce(warning);
      const worktree = await borrow?.();
      run.start(loadout, launchOf(run.id, loadout, extension, isTrusted(extension, this.#vetted()), worktree));
    } catch (error) {
      run.fail(`It could not be started: ${messageOf(error)}`);
    }
    await run.over;
    this.#placesTaken--;
    for (const wake of this.#waiting.splice(0)) wake();
  }

  async stop(runs: Run[], reason: string): Promise<void> {
    for (const run of runs) run.stop(reason);
    await Promise.all(runs.map(({ over }) => over));
  }

  changed(run: Run, step?: Step): void {
    if (!run.active) this.#active.delete(run);
    this.#save(run, step);
    if (this.#soon) return;
    this.#soon = true;
    this.#showIn(SETTLE_MS);
  }

  /** A full disk must not cost a run its answer. */
  #save(run: Run, step?: Step): void {
    try {
      this.log.save(run.record);
      if (step) this.log.addStep(run.id, step);
    } catch (error) {
      this.extension.notices.warnOnce(`Subagent runs are not being recorded: ${messageOf(error)}`);
    }
  }

  #showIn(ms: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.extension.notices.attempt(() => this.#show()), ms);
  }

  #show(): void {
    if (!this.#soon) for (const run of this.#active) this.#save(run);
    this.#soon = false;
    if (this.#active.size > 0) this.#showIn(TICK_MS);
    showRuns(
      this.active.map(({ record }) => record),
      this,
    );
    this.onChange?.();
  }
}

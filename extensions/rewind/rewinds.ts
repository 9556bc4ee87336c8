import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { isUnder } from "../../lib/fs/path.ts";
import { findCheckout } from "../../lib/git/checkout.ts";
import type { Needs } from "../../lib/hub/extension.ts";
import type { Checkpoints } from "./checkpoints.ts";
import { REWIND_ENTRY, REWIND_MESSAGE } from "./entries.ts";
import { History, type NamedStep } from "./history.ts";
import { chosenChanges, type Move, makePlan, type Plan, settledPaths } from "./plan.ts";
import type { Recorder, ScanRequest } from "./recorder.ts";
import { type Outcome, tellModel, tellPerson } from "./report.ts";
import { Restore } from "./restore.ts";
import type { Rewind, StepPaths } from "./store/records.ts";
import { type Change, isSame } from "./tree/version.ts";

export type RewindServices = Needs<"pi" | "session" | "notices" | "offers">;

/** A rewind that the person has agreed to. */
export type Agreed = Omit<Rewind, "isDone"> & Pick<Outcome, "remarks">;

/** Works out, makes and reports the rewinds of one conversation. */
export class Rewinds {
  readonly services: RewindServices;
  /** While a rewind moves the conversation itself, there is nothing more to offer. */
  isNavigating = false;
  readonly #checkpoints: Checkpoints;

  constructor(services: RewindServices, checkpoints: Checkpoints) {
    this.services = services;
    this.#checkpoints = checkpoints;
  }

  get recorder(): Recorder {
    return this.#checkpoints.recorder();
  }

  /** It scans first, which also finds what the calls of a killed Pi changed. */
  async history(): Promise<History> {
    const { ctx } = this.services.session;
    const read = (): History => new History(ctx.sessionManager, this.recorder.store);
    const known = read();
    if (!hasCalls(ctx)) return known;
    // Where the agent deleted `.git`, the workspace of a Pi in a subfolder is no longer the one that it was.
    const root = known.steps.at(-1)?.root;
    if (root && isUnder(root, ctx.cwd) && !findCheckout(ctx.cwd)) this.#checkpoints.recorder(root);
    await this.#checkpoints.apart(this.recorder, () => this.recorder.scan({ isFull: true }));
    return read();
  }

  /** Takes back what is left of `undone`, newest first, and then makes again what was taken back of `redone`. */
  movesFor(history: History, undone: NamedStep[], redone: NamedStep[] = []): Move[] {
    const changes = (steps: NamedStep[], isTakenBack: boolean): (Change & { step: string })[] =>
      steps
        .filter(({ root }) => root === this.recorder.root)
        .flatMap((step) =>
          history
            .changesOf(step)
            .flatMap((change) =>
              history.isTakenBack(step, change) === isTakenBack ? { ...change, step: step.id } : [],
            ),
        );
    return [
      ...changes(undone.toReversed(), false).map(({ step, before, after, ...rest }) => ({
        ...rest,
        before: after,
        after: before,
        takesBack: [step],
        putsBack: [],
      })),
      ...changes(redone, true).map(({ step, ...rest }) => ({
        ...rest,
        doubt: undefined,
        takesBack: [],
        putsBack: [step],
      })),
    ];
  }

  plan(moves: Move[]): Promise<Plan> {
    const { recorder } = this;
    return this.#checkpoints.apart(recorder, async () => {
      const tree = await recorder.scan(scanOf(moves));
      return recorder.store.withContents((contents) => makePlan(moves, tree, contents));
    });
  }

  agree(plan: Plan, more: Pick<Agreed, "about" | "remarks" | "leaf" | "undoes" | "isNavigation">): Agreed {
    return { root: this.recorder.root, changes: chosenChanges(plan), ...settledPaths(plan), ...more };
  }

  async make({ remarks, ...agreed }: Agreed): Promise<void> {
    const { pi, session } = this.services;
    const rewind = { ...agreed, isDone: false };
    const now = Date.now();
    const id = this.recorder.store.rewinds.add({ from: now, to: now, key: session.conversation }, rewind);
    pi.appendEntry(REWIND_ENTRY, id);
    await this.#finish(id, rewind, remarks);
  }

  /** Notes that steps are taken back, where their files are as before already. */
  settle({ remarks: _, ...agreed }: Agreed): void {
    const name = { from: Date.now(), to: Date.now(), key: this.services.session.conversation };
    this.recorder.store.rewinds.add(name, { ...agreed, changes: [], isDone: true });
  }

  /** Finishes a rewind that a killed Pi had begun. */
  async resume(id: string): Promise<void> {
    const rewind = this.recorder.store.rewinds.read(id);
    if (rewind) await this.#finish(id, rewind, ["Pi was stopped in the middle of this rewind, which is now finished."]);
    else this.tell("A rewind of files was interrupted. Read a file again before you rely on it.");
  }

  tell(content: string): void {
    this.services.pi.sendMessage({ customType: REWIND_MESSAGE, content, display: false }, { triggerTurn: false });
  }

  async #finish(id: string, rewind: Rewind, remarks: string[]): Promise<void> {
    const recorder = this.#checkpoints.recorder(rewind.root);
    const failures = rewind.isDone
      ? new Map()
      : await this.#checkpoints.apart(recorder, () => restore(id, rewind, recorder));
    for (const { path, from } of rewind.changes) if (from && failures.has(path)) failures.set(from, failures.get(path));
    const made = rewind.changes.filter(({ path }) => !failures.has(path));
    const without = (paths: StepPaths): StepPaths =>
      Object.fromEntries(
        Object.entries(paths).map(([step, each]) => [step, each.filter((path) => !failures.has(path))]),
      );
    const done = { ...rewind, changes: made, takesBack: without(rewind.takesBack), putsBack: without(rewind.putsBack) };
    recorder.store.rewinds.write(id, { ...done, isDone: true });
    const outcome = { rewind: done, failures, remarks };
    this.tell(tellModel(outcome));
    this.services.notices.notify(tellPerson(outcome), failures.size > 0 ? "error" : "info");
  }
}

/** Returns the failures. Success is what a scan finds afterwards, whatever the writes said. */
async function restore(id: string, { changes }: Rewind, recorder: Recorder): Promise<Map<string, string>> {
  if (changes.length === 0) return new Map();
  const tree = await recorder.scan(scanOf(changes));
  const failures = await recorder.store.withContents(async (contents) => {
    const work = new Restore(tree, contents, id);
    await work.run(changes);
    return work.failures;
  });
  const named = changes.map(({ path }) => path);
  const { versions } = await recorder.scan({
    named,
    forced: new Set(changes.flatMap(({ path, after }) => (after?.content ? path : []))),
  });
  for (const { path, after } of changes) {
    const now = versions.get(path);
    const staysFilled = !after && now?.kind === "folder";
    if (!isSame(now, after) && !staysFilled && !failures.has(path)) failures.set(path, "it does not read as it should");
  }
  return failures;
}

/** A file that is about to be replaced is kept whatever its size, so that a redo can bring it back. */
function scanOf(changes: Change[]): ScanRequest {
  const replaced = changes.filter(({ after }) => after && !after.gap).map(({ path }) => path);
  const isFile = ({ before, after }: Change): boolean => before?.kind !== "folder" || after?.kind !== "folder";
  return { named: changes.filter(isFile).map(({ path }) => path), forced: new Set(replaced) };
}

function hasCalls({ sessionManager }: ExtensionContext): boolean {
  return sessionManager
    .getEntries()
    .some(
      (entry) =>
        entry.type === "message" &&
        entry.message.role === "assistant" &&
        entry.message.content.some(({ type }) => type === "toolCall"),
    );
}

import type { ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { textOf } from "../../lib/conversation/entries.ts";
import { sanitizeLine } from "../../lib/text/format.ts";
import { keyOf, STEP_ENTRY } from "./entries.ts";
import { asKey, type RecordName, type Rewind, type Step, type StepPaths } from "./store/records.ts";
import type { CheckpointStore } from "./store/store.ts";
import { isWithin } from "./tree/path.ts";
import { type Change, isSame } from "./tree/version.ts";

export const KEPT = "you kept it before";

export type NamedStep = Step & RecordName;

/** A prompt, and all that the agent did until the next one. */
export interface Turn {
  entry: SessionEntry;
  prompt: string;
  at: number;
  isOnBranch: boolean;
  steps: NamedStep[];
  /** Some of its steps are no longer in the store. */
  hasExpired: boolean;
}

/** A session's turns with their steps, on every branch, and which of their changes have been taken back. */
export class History {
  /** Oldest first, as are the others. */
  readonly turns: Turn[] = [];
  readonly steps: NamedStep[];
  readonly rewinds: (Rewind & RecordName)[];
  readonly #store: CheckpointStore;
  readonly #foreign: RecordName[];
  /** What became of each step's paths. */
  readonly #fates = new Map<string, Map<string, "taken back" | "kept">>();

  constructor(session: ExtensionContext["sessionManager"], store: CheckpointStore) {
    this.#store = store;
    const entries = session.getEntries();
    const names = store.steps.list();
    const turnOf = this.#findTurns(entries, new Set(session.getBranch()), new Set(names.map(({ id }) => id)));
    this.#foreign = names.filter(({ key }) => !turnOf.has(key));
    this.steps = names.flatMap((name) => {
      const step = turnOf.has(name.key) ? store.steps.read(name.id) : undefined;
      return step ? { ...step, ...name } : [];
    });
    for (const step of this.steps) turnOf.get(step.key)?.steps.push(step);
    const since = this.steps[0]?.from ?? this.turns[0]?.at ?? 0;
    this.rewinds = store.rewinds.list().flatMap((name) => {
      const rewind = name.to >= since ? store.rewinds.read(name.id) : undefined;
      return rewind ? { ...rewind, ...name } : [];
    });
    for (const rewind of this.rewinds) this.#follow(rewind);
  }

  isTakenBack(step: NamedStep, { path }: Change): boolean {
    return this.#fates.get(step.id)?.get(path) === "taken back";
  }

  wasRewound({ steps }: Turn): boolean {
    return steps.some(({ id }) => this.#fates.get(id)?.size);
  }

  /** For the list of turns. */
  fateOf({ steps }: Turn): string | undefined {
    const all = steps.flatMap((step) =>
      step.changes.map((change) => ({ change, isBack: this.isTakenBack(step, change) })),
    );
    if (!all.some(({ isBack }) => isBack)) return undefined;
    return all.every(({ change, isBack }) => isBack || change.doubt) ? "taken back" : "partly taken back";
  }

  /** A step's changes, with a doubt on those that the person has kept, or that another Pi's call may have made. */
  changesOf(step: NamedStep): Change[] {
    const others = this.#foreign
      .filter(({ from, to }) => from <= step.to && step.from <= to)
      .flatMap(({ id }) => this.#store.steps.read(id) ?? [])
      .filter(({ root }) => root === step.root)
      .map(({ named, changes }) => ({ named, changes: new Map(changes.map((change) => [change.path, change])) }));
    const names = (named: string[], path: string): boolean => named.some((each) => isWithin(each, path));
    return step.changes.map((change) => {
      const isShared = others.some(({ named, changes }) => {
        const theirs = changes.get(change.path);
        if (!theirs || theirs.doubt || !isSame(theirs.after, change.after)) return false;
        return names(named, change.path) || !names(step.named, change.path);
      });
      const isKept = this.#fates.get(step.id)?.get(change.path) === "kept";
      const doubt = isShared ? "changed while another Pi's call ran too" : isKept ? KEPT : undefined;
      return { ...change, doubt: change.doubt ?? doubt };
    });
  }

  /** Returns the turn of each entry, by its key. */
  #findTurns(entries: SessionEntry[], branch: Set<SessionEntry>, stored: Set<string>): Map<string, Turn> {
    const byId = new Map<string | null, { turn: Turn | undefined; isAnswered: boolean }>();
    const byKey = new Map<string, Turn>();
    for (const entry of entries) {
      let { turn, isAnswered } = byId.get(entry.parentId) ?? { turn: undefined, isAnswered: true };
      const message = entry.type === "message" ? entry.message : undefined;
      // Another extension's message may start a run too. It counts once a reply follows it directly.
      const parent =
        message?.role === "assistant" && isAnswered ? entries.find(({ id }) => id === entry.parentId) : undefined;
      const start = message?.role === "user" ? entry : parent?.type === "custom_message" ? parent : undefined;
      if (start) {
        const at = Date.parse(start.timestamp);
        turn = {
          entry: start,
          prompt: promptOf(start),
          at,
          isOnBranch: branch.has(start),
          steps: [],
          hasExpired: false,
        };
        this.turns.push(turn);
      }
      if (message?.role === "user") isAnswered = false;
      if (message?.role === "assistant") isAnswered = message.stopReason === "stop" || message.stopReason === "aborted";
      byId.set(entry.id, { turn, isAnswered });
      if (turn) byKey.set(asKey(keyOf(entry)), turn);
      if (turn && entry.type === "custom" && entry.customType === STEP_ENTRY && !stored.has(String(entry.data)))
        turn.hasExpired = true;
    }
    return byKey;
  }

  #follow({ takesBack, putsBack, keeps, undoes, isDone }: Rewind): void {
    const set = (paths: StepPaths, fate?: "taken back" | "kept"): void => {
      for (const [id, each] of Object.entries(paths)) {
        const fates = this.#fates.get(id) ?? new Map();
        this.#fates.set(id, fates);
        for (const path of each) {
          if (fate) fates.set(path, fate);
          else fates.delete(path);
        }
      }
    };
    if (!isDone) return;
    set(this.rewinds.find(({ id }) => id === undoes)?.keeps ?? {});
    set(putsBack);
    set(takesBack, "taken back");
    set(keeps, "kept");
  }
}

function promptOf(entry: SessionEntry): string {
  if (entry.type === "custom_message") return sanitizeLine(textOf(entry.content), 200);
  return entry.type === "message" && entry.message.role === "user"
    ? sanitizeLine(textOf(entry.message.content), 200)
    : "";
}

/** Each path's change from the first of `changes` to the last, unless it ends as it began. */
export function netChanges(changes: Change[]): Change[] {
  return [...Map.groupBy(changes, ({ path }) => path)]
    .map(([path, each]) => ({ path, before: each[0]?.before, after: each.at(-1)?.after }))
    .filter(({ before, after }) => !isSame(before, after));
}

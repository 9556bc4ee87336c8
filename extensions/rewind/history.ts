import type { ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { textOf } from "../../lib/conversation/entries.ts";
import { sanitizeLine } from "../../lib/text/format.ts";
import { keyOf, STEP_ENTRY } from "./entries.ts";
import { asKey, type RecordName, type Rewind, type Step } from "./store/records.ts";
import type { CheckpointStore } from "./store/store.ts";
import { isWithin } from "./tree/path.ts";
import { type Change, isSame } from "./tree/version.ts";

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
  readonly #takenBack = new Map<string, Set<string>>();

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
    return this.#takenBack.get(step.id)?.has(path) === true;
  }

  wasRewound({ steps }: Turn): boolean {
    return steps.some(({ id }) => this.#takenBack.get(id)?.size);
  }

  /** A step's changes, with a doubt on those that another Pi's call may have made at the same time. */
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
      return isShared ? { ...change, doubt: change.doubt ?? "changed while another Pi's call ran too" } : change;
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

  #follow({ takesBack, putsBack, isDone }: Rewind): void {
    if (!isDone) return;
    for (const [id, paths] of Object.entries(takesBack))
      this.#takenBack.set(id, new Set([...(this.#takenBack.get(id) ?? []), ...paths]));
    for (const [id, paths] of Object.entries(putsBack)) for (const path of paths) this.#takenBack.get(id)?.delete(path);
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

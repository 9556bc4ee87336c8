import { useEffect, useState } from "preact/hooks";
import type { DraftChange, StoredDraft, StoredDrafts } from "../../review/view.ts";
import { type Failure, get, post } from "../api.ts";
import { randomId } from "../random-id.ts";

const SAVE_MS = 300;
/** A new tab asks which others are open, whose drafts it leaves alone, and waits this long for their answers. */
const ROLL_CALL = "?";
const ROLL_CALL_MS = 150;
const RETRY_MS = 3000;
/** What a browser lets a request carry that outlives its page. */
const KEEPALIVE_CHARS = 20_000;

/** A browser may forbid storage, and then has nothing in it. */
function inBrowser<Result>(use: () => Result): Result | undefined {
  try {
    return use();
  } catch {
    return undefined;
  }
}

/**
 * A person's drafts and marks, which Pi stores with the review. Each tab writes drafts under an id of its own, so that
 * none erases another's. Until Pi has a change, the browser keeps it.
 */
export class DraftStore {
  /** Why Pi refuses to keep them. */
  failure: Failure | undefined;
  readonly #prefix: string;
  readonly #tab = randomId();
  readonly #current = new Map<string, StoredDraft>();
  readonly #unsaved = new Map<string, DraftChange>();
  /** The forms in which closed tabs have left further drafts. The next is taken up once the form is empty. */
  readonly #formsWithMore = new Set<string>();
  readonly #channel: BroadcastChannel;
  readonly #listeners = new Map<() => void, string>();
  readonly #onFailure: () => void;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #saving: Promise<void> = Promise.resolve();

  /** `prefix` differs for each review and each person. */
  static async open(prefix: string, stored: StoredDrafts, onFailure: () => void): Promise<DraftStore> {
    const store = new DraftStore(prefix, onFailure);
    await store.#load(stored);
    return store;
  }

  private constructor(prefix: string, onFailure: () => void) {
    this.#prefix = prefix;
    this.#onFailure = onFailure;
    this.#channel = new BroadcastChannel(prefix);
    this.#channel.addEventListener("message", ({ data }) => data === ROLL_CALL && this.#channel.postMessage(this.#tab));
    addEventListener("pagehide", () => this.#saveOnLeaving());
  }

  async #load({ drafts, posted }: StoredDrafts): Promise<void> {
    const beforeReload = inBrowser(() => sessionStorage.getItem(this.#prefix));
    const hasLeftOver = inBrowser(() => Object.keys(localStorage).some((key) => key.startsWith(this.#prefix)));
    const openTabs = hasLeftOver || drafts.some(({ tab }) => tab !== "") ? await this.#openTabs() : new Set<string>();
    inBrowser(() => sessionStorage.setItem(this.#prefix, this.#tab));
    const rows = new Map(drafts.map((row) => [keyOf(row), row]));
    for (const left of this.#takeLeftOver(openTabs)) {
      // The page may have gone between a post and its answer.
      const isPosted = posted.includes((left.value as { key?: string } | null)?.key ?? "");
      const change = isPosted ? { ...left, value: null } : left;
      this.#unsaved.set(keyOf(change), change);
      if (change.replaces) rows.delete(keyOf({ ...change.replaces, slot: change.slot }));
      rows.delete(keyOf(change));
      if (change.value !== null) rows.set(keyOf(change), change);
    }
    for (const row of rows.values()) if (row.tab === "") this.#current.set(row.slot, row);
    this.#adopt([...rows.values()], openTabs, beforeReload);
    if (this.#unsaved.size > 0) this.#changed();
  }

  async #openTabs(): Promise<Set<string>> {
    const tabs = new Set<string>();
    const signal = AbortSignal.timeout(ROLL_CALL_MS);
    this.#channel.addEventListener("message", ({ data }) => tabs.add(data), { signal });
    this.#channel.postMessage(ROLL_CALL);
    await new Promise((resolve) => signal.addEventListener("abort", resolve));
    return tabs;
  }

  /** For each form that is empty here, takes up what one closed tab left in it: `preferred`, or else the latest. */
  #adopt(rows: StoredDraft[], openTabs: Set<string>, preferred?: string | null): void {
    const left = rows.filter(({ tab }) => tab !== "" && !openTabs.has(tab));
    const inUse = new Set(this.own().map(({ slot }) => formOf(slot)));
    for (const form of new Set(left.map(({ slot }) => formOf(slot)))) {
      const all = left.filter(({ slot }) => formOf(slot) === form);
      const from = inUse.has(form) ? undefined : (all.find(({ tab }) => tab === preferred) ?? all.at(-1))?.tab;
      for (const row of all) {
        if (row.tab === from) {
          this.#current.set(row.slot, row);
          this.set(row.slot, row.value, false);
        } else this.#formsWithMore.add(form);
      }
    }
  }

  /** Asked anew, since another tab may have taken them up meanwhile. */
  async #adoptNext(): Promise<void> {
    const openTabs = await this.#openTabs();
    const rows = await this.all();
    if (this.#unsaved.size === 0) this.#adopt(rows, openTabs.add(this.#tab));
  }

  get(slot: string): unknown {
    return this.#current.get(slot)?.value ?? undefined;
  }

  set(slot: string, value: unknown, isShared: boolean): void {
    const tab = isShared ? "" : this.#tab;
    const before = this.#current.get(slot);
    const change: DraftChange = { slot, tab, value: value ?? null };
    change.replaces =
      before && before.tab !== tab
        ? { tab: before.tab, value: before.value }
        : this.#unsaved.get(keyOf(change))?.replaces;
    this.#current.set(slot, change);
    this.#unsaved.set(keyOf(change), change);
    this.#changed();
    if (change.value === null && this.#formsWithMore.delete(formOf(slot))) this.#adoptNext().catch(() => {});
    for (const [listener, watched] of this.#listeners) if (watched === slot) listener();
  }

  subscribe(slot: string, listener: () => void): () => void {
    this.#listeners.set(listener, slot);
    return () => this.#listeners.delete(listener);
  }

  /** This tab's, as they are on its screen. */
  own(): StoredDraft[] {
    return [...this.#current.values()].filter(({ value }) => value !== null);
  }

  /** Those of all of this person's tabs. */
  async all(): Promise<StoredDraft[]> {
    await this.#save();
    return (await get<StoredDrafts>("drafts")).drafts;
  }

  #changed(): void {
    this.#keepInBrowser();
    this.#timer ??= setTimeout(() => this.#save(), SAVE_MS);
  }

  /** One request at a time, so that an old text cannot overtake a newer one. */
  #save(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#saving = this.#saving.then(async () => {
      const drafts = [...this.#unsaved.values()];
      if (drafts.length === 0) return;
      const failure = await post("drafts", { drafts }).then(
        () => undefined,
        (error: Failure) => error,
      );
      // An ended link may come back, but is not asked over and over.
      if (failure?.code === "unreachable") this.#timer ??= setTimeout(() => this.#save(), RETRY_MS);
      for (const saved of failure ? [] : drafts) {
        if (this.#unsaved.get(keyOf(saved)) === saved) this.#unsaved.delete(keyOf(saved));
      }
      this.#keepInBrowser();
      const refusal = failure?.code ? undefined : failure;
      if (refusal?.message === this.failure?.message) return;
      this.failure = refusal;
      this.#onFailure();
    });
    return this.#saving;
  }

  /** For when Pi is back. */
  retry(): void {
    void this.#save();
  }

  #saveOnLeaving(): void {
    const body = JSON.stringify({ drafts: [...this.#unsaved.values()] });
    if (this.#unsaved.size === 0 || body.length > KEEPALIVE_CHARS) return;
    const headers = { "Content-Type": "application/json" };
    fetch("drafts", { method: "POST", headers, body, keepalive: true }).catch(() => {});
  }

  #keepInBrowser(): void {
    const key = `${this.#prefix}#${this.#tab}`;
    const unsaved = [...this.#unsaved.values()];
    inBrowser(() =>
      unsaved.length > 0 ? localStorage.setItem(key, JSON.stringify(unsaved)) : localStorage.removeItem(key),
    );
  }

  /** What other tabs could not save, and what format 1 kept in the browser, each under its slot. */
  #takeLeftOver(openTabs: Set<string>): DraftChange[] {
    const keys = inBrowser(() => Object.keys(localStorage)) ?? [];
    return keys
      .filter((key) => key.startsWith(this.#prefix) && !openTabs.has(key.slice(this.#prefix.length + 1)))
      .flatMap((key): DraftChange[] => {
        const value = inBrowser(() => JSON.parse(localStorage.getItem(key) ?? "null")) ?? null;
        localStorage.removeItem(key);
        const slot = key.slice(this.#prefix.length);
        return slot.startsWith("#") ? (value ?? []) : [{ slot, tab: this.#tab, value }];
      });
  }
}

/** `target:x` says which lines the draft `new:x` is on, so the two must come from the same tab. */
function formOf(slot: string): string {
  return slot.replace(/^target:/, "new:");
}

function keyOf({ slot, tab }: StoredDraft): string {
  return `${tab} ${slot}`;
}

type Slot<Value> = [Value | undefined, (value: Value | undefined) => void];

function useSlot<Value>(drafts: DraftStore, slot: string, isShared: boolean): Slot<Value> {
  const [, redraw] = useState({});
  useEffect(() => drafts.subscribe(slot, () => redraw({})), [drafts, slot]);
  const set = (value: Value | undefined): void => {
    drafts.set(slot, value, isShared);
    // The subscription begins only after the first paint.
    redraw({});
  };
  return [drafts.get(slot) as Value | undefined, set];
}

/** Something that is being typed in this tab. A new tab starts with what a closed one has left. */
export function useDraft<Value>({ drafts }: { drafts: DraftStore }, slot: string): Slot<Value> {
  return useSlot(drafts, slot, false);
}

/** A mark that all of a person's tabs share, such as a file's being viewed. */
export function useSaved<Value>({ drafts }: { drafts: DraftStore }, slot: string): Slot<Value> {
  return useSlot(drafts, slot, true);
}

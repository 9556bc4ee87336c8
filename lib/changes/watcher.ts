import { type FSWatcher, watch } from "node:fs";
import { lstat, readdir } from "node:fs/promises";
import { join } from "node:path";
import { findCheckout } from "../git/checkout.ts";
import { mergeHeads } from "../git/refs.ts";
import { messageOf } from "../text/format.ts";
import type { GitReader } from "./reader.ts";
import { readStatus } from "./status.ts";
import type { Status } from "./view.ts";

/** The system limits watches per user, and an editor needs some too. */
const MAX_WATCHED_FOLDERS = 20_000;
const DEBOUNCE_MS = 60;
const POLL_MS = 3000;
/** With reftable, every change of a ref replaces `tables.list`. */
const GIT_STATE = new Set(["HEAD", "index", "MERGE_HEAD", "tables.list"]);
/** Outside a repository there is no .gitignore to say what is generated, so this folder is skipped. */
export const SKIPPED_WITHOUT_GIT = "node_modules";

export interface Snapshot {
  /** Absent outside a repository, and when git failed. */
  status?: Status;
  failure?: string;
  /** The commits that are being merged in. */
  merging?: string[];
}

export interface Update extends Snapshot {
  /** What was written, made or removed, or has another status. Empty if only the branch or HEAD moved. */
  paths: string[];
}

/** Reports what changes in a tree. It holds no watch and runs no git while nobody listens. */
export class TreeWatcher {
  readonly #git: GitReader;
  readonly #maxFolders: number;
  readonly #listeners = new Set<(update: Update) => void>();
  #watch: ActiveWatch | undefined;
  #prefetched: { snapshot: Promise<Snapshot>; at: number } | undefined;

  constructor(git: GitReader, maxFolders = MAX_WATCHED_FOLDERS) {
    this.#git = git;
    this.#maxFolders = maxFolders;
  }

  /** Starts git for a listener that is about to come. The first refresh picks up what changes meanwhile. */
  prefetch(): void {
    if (!this.#watch) this.#prefetched = { snapshot: snapshotOf(this.#git), at: Date.now() };
  }

  /** Returns the function that stops listening. */
  listen(listener: (update: Update) => void): () => void {
    this.#listeners.add(listener);
    const prefetched =
      this.#prefetched && Date.now() - this.#prefetched.at < POLL_MS ? this.#prefetched.snapshot : undefined;
    this.#prefetched = undefined;
    this.#watch ??= new ActiveWatch(this.#git, this.#maxFolders, prefetched, (update) => {
      for (const each of this.#listeners) each(update);
    });
    return () => {
      this.#listeners.delete(listener);
      if (this.#listeners.size > 0) return;
      this.#watch?.end();
      this.#watch = undefined;
    };
  }

  /** Whether a change directly in this folder is reported. In an ignored one it is not. */
  isWatching(folder: string): boolean {
    return this.#watch?.has(folder) ?? false;
  }

  /** While somebody listens, this is the last one read, and an update follows if it is out of date. */
  snapshot(): Promise<Snapshot> {
    return this.#watch?.latest ?? snapshotOf(this.#git);
  }
}

function snapshotOf(git: GitReader): Promise<Snapshot> {
  return readStatus(git).then(
    (status) => ({ status, merging: mergeHeads(git.dir) }),
    (error: unknown) => ({ failure: messageOf(error) }),
  );
}

/** Watches folder by folder. On Linux, Node's recursive watch would take a watch for every file, ignored or not. */
class ActiveWatch {
  latest: Promise<Snapshot>;
  readonly #git: GitReader;
  readonly #maxFolders: number;
  readonly #report: (update: Update) => void;
  readonly #folders = new Map<string, FSWatcher>();
  readonly #gitWatchers = new Map<string, FSWatcher>();
  #ignored = new Set<string>();
  /** Paths with an event since the last refresh, and whether one of them made or removed it. */
  #touched = new Map<string, boolean>();
  #stale = true;
  #busy = true;
  #needsPolling = false;
  #ended = false;
  #gitMs = 0;
  #timer: NodeJS.Timeout | undefined;
  #poll: NodeJS.Timeout | undefined;

  constructor(
    git: GitReader,
    maxFolders: number,
    first: Promise<Snapshot> | undefined,
    report: (update: Update) => void,
  ) {
    this.#git = git;
    this.#maxFolders = maxFolders;
    this.#report = report;
    this.latest = first ?? snapshotOf(git);
    // The first refresh finds what changed while the watches were being set.
    this.#work(async () => {
      this.#ignored = new Set((await this.latest).status?.ignored);
      this.#watchGit();
      await this.#watchTree("");
    });
  }

  has(folder: string): boolean {
    return this.#folders.has(folder);
  }

  end(): void {
    this.#ended = true;
    clearTimeout(this.#timer);
    clearTimeout(this.#poll);
    for (const watcher of [...this.#folders.values(), ...this.#gitWatchers.values()]) watcher.close();
  }

  /** One piece of work at a time. Whatever goes wrong in it, polling still finds what git can see. */
  #work(work: () => Promise<void>): void {
    this.#busy = true;
    void work()
      .catch(() => {
        this.#needsPolling = true;
      })
      .then(() => {
        this.#busy = false;
        if (this.#stale || this.#touched.size > 0) this.#schedule();
        this.#schedulePoll();
      });
  }

  #schedulePoll(): void {
    if (!this.#needsPolling || this.#ended || this.#poll) return;
    const poll = (): void => {
      this.#poll = undefined;
      this.#invalidate();
    };
    this.#poll = setTimeout(poll, POLL_MS + this.#gitMs * 4).unref();
  }

  #invalidate(): void {
    this.#stale = true;
    this.#schedule();
  }

  #schedule(): void {
    if (this.#busy || this.#ended) return;
    this.#busy = true;
    // Waiting for as long as git took leaves the agent most of the machine, however fast it writes.
    this.#timer = setTimeout(() => this.#work(() => this.#refresh()), Math.max(DEBOUNCE_MS, this.#gitMs)).unref();
  }

  async #refresh(): Promise<void> {
    const touched = this.#touched;
    const before = await this.latest;
    const needsGit = this.#stale || touched.keys().some((path) => !this.#ignored.has(path));
    this.#touched = new Map();
    this.#stale = false;
    const started = performance.now();
    const now = needsGit ? await snapshotOf(this.#git) : before;
    this.#gitMs = Math.min(performance.now() - started, POLL_MS);
    this.latest = Promise.resolve(now);
    if (this.#ended) return;

    const wasIgnored = this.#ignored;
    if (!now.failure) this.#ignored = new Set(now.status?.ignored);
    const paths = new Set([...touched.keys(), ...changedPaths(before.status, now.status)]);
    if (paths.size > 0 || headState(before) !== headState(now)) this.#report({ ...now, paths: [...paths].sort() });

    const moved = [...touched].flatMap(([path, madeOrRemoved]) => (madeOrRemoved ? path : []));
    await this.#rewatch([...moved, ...wasIgnored.values().filter((path) => !this.#ignored.has(path))]);
    this.#watchGit();
  }

  /** Drops the watches on what was removed or is now ignored, and sets them on what is new. */
  async #rewatch(moved: string[]): Promise<void> {
    const gone = new Set([...moved, ...this.#ignored].filter((path) => this.#folders.has(path)));
    for (const [folder, watcher] of gone.size > 0 ? this.#folders : []) {
      const parts = folder.split("/");
      if (!parts.some((_, at) => gone.has(parts.slice(0, at + 1).join("/")))) continue;
      watcher.close();
      this.#folders.delete(folder);
    }
    for (const path of moved) {
      const found = await lstat(join(this.#git.dir, path)).catch(() => undefined);
      // Files can be in a new folder before its watch is.
      if (found?.isDirectory()) await this.#watchTree(path, (file) => this.#touched.set(file, false));
    }
  }

  async #watchTree(top: string, onFile?: (path: string) => void): Promise<void> {
    const inRepository = (await this.latest).status !== undefined;
    const queue = [top];
    for (const folder of queue) {
      if (this.#ended) return;
      const isSkipped = !inRepository && folder.split("/").at(-1) === SKIPPED_WITHOUT_GIT;
      if (isSkipped || this.#ignored.has(folder) || this.#folders.has(folder)) continue;
      if (this.#folders.size >= this.#maxFolders) throw new Error("There are too many folders to watch.");
      const dir = join(this.#git.dir, folder);
      const within = (name: string): string => (folder ? `${folder}/${name}` : name);
      const watcher = this.#watch(dir, (name, madeOrRemoved) => {
        if (name === ".git") return this.#invalidate();
        this.#touched.set(within(name), madeOrRemoved || (this.#touched.get(within(name)) ?? false));
        this.#schedule();
      });
      if (!watcher) continue;
      this.#folders.set(folder, watcher);
      for (const entry of await readdir(dir, { withFileTypes: true }).catch(() => [])) {
        if (entry.name === ".git") continue;
        if (entry.isDirectory()) queue.push(within(entry.name));
        else onFile?.(within(entry.name));
      }
    }
  }

  /** Staging, committing and switching branches touch no file of the tree. The reflog records every move of HEAD. */
  #watchGit(): void {
    const { dir, common = "" } = findCheckout(this.#git.dir)?.git ?? {};
    if (!dir || this.#ended) return;
    for (const folder of new Set([dir, join(dir, "logs"), join(dir, "reftable"), join(common, "reftable")])) {
      if (this.#gitWatchers.has(folder)) continue;
      const watcher = this.#watch(folder, (name) => GIT_STATE.has(name) && this.#invalidate());
      if (watcher) this.#gitWatchers.set(folder, watcher);
    }
  }

  #watch(dir: string, onEvent: (name: string, madeOrRemoved: boolean) => void): FSWatcher | undefined {
    const fallBack = (error: NodeJS.ErrnoException): undefined => {
      if (["ENOENT", "ENOTDIR", "EACCES"].includes(error.code ?? "")) return;
      this.#needsPolling = true;
      this.#schedulePoll();
    };
    try {
      const watcher = watch(dir, { persistent: false }, (event, name) => name && onEvent(name, event === "rename"));
      return watcher.on("error", fallBack);
    } catch (error) {
      return fallBack(error as NodeJS.ErrnoException);
    }
  }
}

function headState({ status, failure, merging }: Snapshot): string {
  return [status?.branch, status?.head, merging, failure].join(" ");
}

function changedPaths(before: Status | undefined, now: Status | undefined): string[] {
  const [was, is] = [before, now].map((status) => new Map(status?.changes.map(({ path, kind }) => [path, kind])));
  return [...(was?.keys() ?? []), ...(is?.keys() ?? [])].filter((path) => was?.get(path) !== is?.get(path));
}

import { type FSWatcher, watch } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { tryLstat } from "../../../../lib/fs/disk-view.ts";
import { isUnder } from "../../../../lib/fs/path.ts";
import type { Places } from "../../rules/places.ts";
import { PI, type ProtectedPath, TOOL } from "../../rules/protected.ts";
import type { Pause } from "../pause.ts";
import { workFolders } from "../profile.ts";
import type { Run } from "../run.ts";
import { SealedIndex } from "./git-index.ts";
import { type Held, hold } from "./hold.ts";
import { Locks } from "./locks.ts";
import { type FileState, identityAt, isSame, type Snapshot, snapshotOf } from "./snapshot.ts";
import { isExposed, type Suspect, suspectsIn, type Vetting, type Watched } from "./vet.ts";

const SAVING_MS = 2000;
const MAX_WATCHED_FOLDERS = 128;
const IN_GIT_DIR = /\/(?:\.git|config|config\.worktree|hooks|commondir|gitdir)$/;

interface Known {
  place: ProtectedPath;
  before: Snapshot | undefined;
  identity: string | undefined;
  /** Since when a file of it has been missing or empty. */
  shrunkAt?: number;
}

export interface Outcome {
  /** Set aside at once, since git or Pi would run them with no further question. */
  held: Held[];
  /** Left in place until the person has answered. Each has to be passed to `settle`. */
  doubtful: Suspect[];
}

export interface WatchSetting extends Vetting {
  pause: Pause;
  /** Where changes are set aside. */
  folder: string;
  /** Something that is watched may have changed. */
  onEvent(): void;
}

/**
 * Watches the protected places while commands run. Under a lock that has stayed on, a change is the person's and is left
 * alone. Anywhere else it may be a command's, and unless it is harmless or approved it is set aside. One call at a time.
 */
export class ChangeWatch {
  readonly #setting: WatchSetting;
  readonly #locks = new Map<Run, Locks>();
  readonly #known = new Map<string, Known>();
  /** Every protected path that has been considered for `#known`. */
  readonly #seen = new Set<string>();
  /** The `.git` of each repository that appeared while a command ran. Such a one is checked, and never locked. */
  readonly #newRepositories = new Set<string>();
  readonly #watchers = new Map<string, FSWatcher>();
  /** By their place. */
  readonly #doubtful = new Map<string, Suspect[]>();
  /** What generated hooks have been with a yes, so that installing them again needs none. */
  readonly #generated = new Set<string>();
  #names = new Set<string>();
  #index: SealedIndex | undefined;

  constructor(setting: WatchSetting) {
    this.#setting = setting;
  }

  /** What the process that cleans up after a killed Pi has to check. */
  get state(): Watched[] {
    const doubtful = [...this.#doubtful].map(([path, suspects]): Watched => {
      const before = Object.fromEntries(suspects.flatMap((each) => (each.before ? [[each.path, each.before]] : [])));
      return { path, before, isGitDir: false, isNested: false, mayAddRemotes: false, locks: [[]] };
    });
    return [...doubtful, ...[...this.#known.values()].map((known) => this.#watched(known))];
  }

  get doubtful(): Suspect[] {
    return [...this.#doubtful.values()].flat();
  }

  locksOf(run: Run): Locks | undefined {
    return this.#locks.get(run);
  }

  /** Those of `wanted` that can be checked, and so need no lock, with all that belongs to a new repository. */
  checkable(places: Places, wanted: string[]): string[] {
    const isSmall = (path: string): boolean => !tryLstat(path)?.isDirectory() || !(path in snapshotOf(path));
    const ofNew = places.protected().filter(({ repository }) => repository && this.#newRepositories.has(repository));
    return [...wanted.filter(isSmall), ...ofNew.map(({ path }) => path)];
  }

  /** Before the command starts, and after a `check` if others are running. */
  add(run: Run, places: Places): void {
    const locks = new Locks(run);
    this.#locks.set(run, locks);
    this.#index = undefined;
    for (const { path } of places.protected()) this.#seen.add(path);
    for (const place of this.#placesIn(places)) {
      const { path } = place;
      const isLocked = (locks.over(path)?.length ?? 1) > 0 && tryLstat(path)?.isDirectory();
      const before = this.#known.get(path)?.before ?? (isLocked ? undefined : snapshotOf(path));
      this.#known.set(path, { place, before, identity: identityAt(path) });
    }
    // Beside the making of its mounts, which takes longer.
    setImmediate(() => this.#watchFolders());
  }

  /** After a last `check`. */
  remove(run: Run, places?: Places): void {
    this.#locks.delete(run);
    if (places) this.#noteIndex(places);
    if (this.#locks.size === 0) for (const each of [this.#known, this.#seen]) each.clear();
    this.#watchFolders();
  }

  /** Lets a running command write a place, whose changes are then checked. */
  async open(run: Run, path: string): Promise<void> {
    for (const known of this.#known.values()) {
      if (isUnder(known.place.path, path) || isUnder(path, known.place.path))
        known.before ??= snapshotOf(known.place.path);
    }
    await this.#locks.get(run)?.lift(path);
  }

  /** With `places`, it also looks for places that are new. `isLast` leaves nothing for a later look. */
  async check(places: Places | undefined, isLast: boolean): Promise<Outcome> {
    const all = [...this.#locks.values()];
    if (places) this.#discover(places);
    for (const locks of all) if (locks.run.job) await locks.seal();
    const outcome: Outcome = { held: [], doubtful: [] };
    if (this.#suspects(isLast).length > 0 || all.some((locks) => locks.hasFallen())) {
      await this.#mend(() => {
        const suspects = new Map(this.#suspects(isLast).map((suspect) => [suspect.path, suspect]));
        for (const suspect of suspects.values()) {
          if (this.#known.get(suspect.place)?.place.what === TOOL) outcome.doubtful.push(suspect);
          else outcome.held.push(this.#hold(suspect));
        }
        for (const [place, each] of Map.groupBy(outcome.doubtful, ({ place }) => place))
          this.#doubtful.set(place, each);
      });
    }
    for (const locks of all) locks.trustSeals();
    if (places) this.#noteIndex(places);
    return outcome;
  }

  /** Keeps doubtful changes if they are still as they were shown, or sets them aside. */
  async settle(suspects: Suspect[], keep: boolean): Promise<Outcome> {
    const outcome: Outcome = { held: [], doubtful: [] };
    await this.#mend(() => {
      for (const suspect of suspects) {
        const now = { ...suspect, after: snapshotOf(suspect.path)[suspect.path] };
        const isOver = !now.after || isSame(now.after, suspect.before) || (keep && isSame(now.after, suspect.after));
        if (isOver || this.#index?.vouchesFor(now)) this.#takeAsItIs(now.path);
        else if (keep) outcome.doubtful.push(now);
        else outcome.held.push(this.#hold(now));
      }
      for (const { place } of suspects)
        if (!outcome.doubtful.some((each) => each.place === place)) this.#doubtful.delete(place);
    });
    return outcome;
  }

  #hold(suspect: Suspect): Held {
    const held = hold(suspect, this.#setting.folder);
    this.#takeAsItIs(held.path);
    return held;
  }

  #takeAsItIs(path: string): void {
    for (const known of this.#known.values()) {
      if (isUnder(known.place.path, path) || isUnder(path, known.place.path))
        known.before = snapshotOf(known.place.path);
    }
  }

  #noteIndex(places: Places): void {
    const file = places.git && join(places.git.dir, "index");
    const isSealed = (locks: Locks): boolean => file !== undefined && locks.over(file)?.length !== 0;
    const all = [...this.#locks.values()];
    if (all.length > 0 && all.every(isSealed)) this.#index ??= SealedIndex.of(places, this.#setting.git);
  }

  /** With the commands stopped, so that none can write between `work` and the locks. */
  async #mend(work: () => void): Promise<void> {
    const resume = await this.#setting.pause.begin();
    try {
      work();
      for (const locks of this.#locks.values()) {
        if (await locks.renew()) continue;
        locks.run.refusals.add("It was ended, since a denied file was saved again and could not be hidden from it.");
        locks.run.signalAll("SIGKILL");
      }
    } finally {
      resume();
    }
  }

  /** A place with no suspect change is taken as it now is. */
  #suspects(isLast: boolean): Suspect[] {
    return [...this.#known.values()].flatMap((known) => {
      const { path, isNamed } = known.place;
      if (this.#doubtful.has(path) || (!known.before && !isExposed(this.#watched(known)))) return [];
      const now = snapshotOf(path, known.before);
      // Asked after the look, since a lock that is on now was on then.
      const watched = this.#watched(known);
      const found = isExposed(watched) ? suspectsIn(watched, now, this.#setting) : [];
      const unknown = found.filter((each) => !this.#generated.has(keyOf(each.path, each.after)));
      const suspects = unknown.filter((each) => !this.#index?.vouchesFor(each));
      if (suspects.length > 0) {
        // Git may have gone on to its next step while the index was read.
        const isMoving = this.#index?.isBeingWritten || !isDeepStrictEqual(snapshotOf(path, now), now);
        return this.#index && isMoving && !isLast ? [] : suspects;
      }
      takeAsBaseline(known, now);
      if (isNamed)
        for (const [each, state] of Object.entries(now)) if (each !== path) this.#generated.add(keyOf(each, state));
      return [];
    });
  }

  #watched({ place, before }: Known): Watched {
    const { path, repository } = place;
    const all = [...this.#locks.values()];
    const wasOpened = all.some(({ opened }) => opened.includes(path));
    return {
      path,
      before,
      isGitDir: !place.isNamed && IN_GIT_DIR.test(path),
      isNested: repository !== undefined,
      mayAddRemotes: repository !== undefined || !wasOpened,
      locks: all.map((locks) => locks.over(path)).filter((held) => held !== undefined),
    };
  }

  #discover(places: Places): void {
    for (const locks of this.#locks.values()) if (locks.run.job) locks.alsoHide(places.denied.expand(places.index));
    const fresh = places.protected().filter(({ path }) => !this.#seen.has(path));
    if (fresh.length === 0) return;
    for (const { path } of fresh) this.#seen.add(path);
    const known = [...this.#known.values()];
    const repositories = new Set(known.map(({ place }) => place.repository));
    for (const { repository } of fresh)
      if (repository && !repositories.has(repository)) this.#newRepositories.add(repository);
    for (const place of this.#placesIn(places).filter(({ path }) => !this.#known.has(path))) {
      const identity = identityAt(place.path);
      const moved = identity === undefined ? undefined : known.find((each) => each.identity === identity);
      const wasThere = place.isNamed || (moved && !moved.before);
      const before = wasThere ? snapshotOf(place.path) : movedSnapshot(moved, place.path);
      this.#known.set(place.path, { place, before, identity });
    }
    this.#watchFolders();
  }

  /** Other programs write all over the machine meanwhile, so only the folders that commands work in are watched. */
  #placesIn(places: Places): ProtectedPath[] {
    const folders = workFolders(places);
    const own = [places.workspace, places.cwd].map((dir) => ({ path: join(dir, ".pi", "belay.json"), what: PI }));
    const immutable = places.immutable().filter((path) => !own.some((each) => each.path === path));
    return [...places.protected(), ...own].filter((place: ProtectedPath) => {
      const { path, what, repository, isDisposable } = place;
      // An editor or direnv asks before it trusts a folder that is new to it.
      const isCloned = repository && (isDisposable || this.#newRepositories.has(repository));
      if (isCloned && what !== PI && !IN_GIT_DIR.test(path)) return false;
      // The pack's own state lies in Pi's folder, and is written all the time.
      if (isUnder(path, places.workspace) || immutable.some((each) => isUnder(path, each))) return false;
      return folders.some((dir) => isUnder(dir, path));
    });
  }

  #watchFolders(): void {
    const files = [...this.#known.keys(), ...[...this.#locks.values()].flatMap((locks) => locks.files)];
    const wanted = new Set([...new Set(files.map(dirname))].slice(0, MAX_WATCHED_FOLDERS));
    this.#names = new Set(files.map((path) => basename(path)));
    for (const [dir, watcher] of this.#watchers) {
      if (wanted.has(dir)) continue;
      watcher.close();
      this.#watchers.delete(dir);
    }
    for (const dir of wanted) {
      if (this.#watchers.has(dir) || !tryLstat(dir)) continue;
      try {
        const watcher = watch(
          dir,
          { persistent: false },
          (_, name) => this.#names.has(name ?? "") && this.#setting.onEvent(),
        );
        this.#watchers.set(
          dir,
          watcher.on("error", () => {}),
        );
      } catch {
        // The regular check finds the change a moment later.
      }
    }
  }
}

/** What a place held before a folder above it was renamed. Empty for one that is new. */
function movedSnapshot(moved: Known | undefined, path: string): Snapshot {
  const files = Object.entries(moved?.before ?? {});
  return Object.fromEntries(files.map(([each, state]) => [path + each.slice(moved?.place.path.length), state]));
}

/** A file is missing or empty for a moment while it is saved, and that state must not be what is put back. */
function takeAsBaseline(known: Known, now: Snapshot): void {
  const before = known.before ?? {};
  const vanished = Object.entries(before).filter(([path, { bytes }]) => bytes && !now[path]?.bytes && !now[path]?.link);
  const settled = Object.entries(now).filter(([path, { bytes }]) => bytes !== "" || path in before);
  known.shrunkAt = vanished.length > 0 ? (known.shrunkAt ?? Date.now()) : undefined;
  const isSaving = Date.now() - (known.shrunkAt ?? 0) <= SAVING_MS;
  known.before = Object.fromEntries([...settled, ...(isSaving ? vanished : [])]);
}

function keyOf(path: string, state: FileState | undefined): string {
  return JSON.stringify([path, state?.bytes ?? state?.link ?? state?.stamp, state?.hasOtherNames]);
}

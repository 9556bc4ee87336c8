import type { Offers } from "../../lib/hub/offers.ts";
import { serial } from "../../lib/runtime/serial.ts";
import { DAY_MS } from "../../lib/runtime/time.ts";
import { gitDirOf } from "./capture.ts";
import { Reflogs } from "./commits.ts";
import { Pace } from "./pace.ts";
import { Snapshots } from "./snapshots.ts";
import type { Algorithm } from "./store/contents.ts";
import type { CheckpointStore, Limits } from "./store/store.ts";
import { TreeFiles } from "./store/tree-files.ts";
import { TrackedInGaps } from "./tracked.ts";
import type { Workspace } from "./tree/coverage.ts";
import { PathSet } from "./tree/path-set.ts";
import type { Sighting } from "./tree/scan.ts";
import type { Tree } from "./tree/tree.ts";
import { changesIn, type Found, HEARTBEAT_MS, hasGrown, TICK_MS, type Window, windowOf } from "./window.ts";

export interface RecorderServices {
  workspace: Workspace;
  store: CheckpointStore;
  algorithm: Algorithm;
  offers: Offers;
  limits(): Promise<Limits>;
  onStep?(id: string, key: string): void;
  /** What a scan found while no call ran. */
  onSightings?(sightings: Sighting[], tree: Tree): void;
  /** Called now and then during a long scan, and with nothing at its end. */
  onProgress?(done?: number, total?: number): void;
}

export interface ScanRequest {
  /** Paths to look at even where the tree has a gap. */
  named?: string[];
  forced?: ReadonlySet<string>;
  isFull?: boolean;
  signal?: AbortSignal;
}

/** Follows one workspace. What changes inside a window is stored as a step, and what changes outside is only noted. */
export class Recorder {
  readonly root: string;
  readonly store: CheckpointStore;
  /** The stashes that were made inside windows, from files that have checkpoints. */
  readonly stashes = new Set<string>();
  /** The files that a background job adds to. It goes on doing so during calls. */
  readonly logs = new Set<string>();
  readonly #services: RecorderServices;
  readonly #enqueue = serial();
  readonly #reflogs: Reflogs;
  readonly #tracked: TrackedInGaps;
  #snapshots: Snapshots | undefined;
  /** The open one, after those that no full scan has followed yet. */
  #windows: Window[] = [];
  #heartbeat: NodeJS.Timeout | undefined;
  #named = new Set<string>();
  #seen = new PathSet();
  #turnBegan: number | undefined;

  constructor(services: RecorderServices) {
    this.#services = services;
    this.root = services.workspace.root;
    this.store = services.store;
    this.#reflogs = new Reflogs(services.offers);
    this.#tracked = new TrackedInGaps(services.offers);
  }

  /** As of the last scan. */
  get tree(): Tree {
    if (!this.#snapshots) throw new Error("The workspace has not been scanned.");
    return this.#snapshots.tree;
  }

  get window(): Window | undefined {
    return this.#windows.find(({ to }) => to === undefined);
  }

  scan(request: ScanRequest = {}): Promise<Tree> {
    return this.#enqueue(() => this.#scan(request));
  }

  /** Opens a window in place of any that is open, with no scan. The caller has just made one. */
  open(window: Pick<Window, "key" | "doubt">): Promise<void> {
    return this.#enqueue(async () => {
      const { tree } = await this.#loaded(new Pace());
      const marks = await this.#reflogs.marks(tree);
      this.#windows = this.#windows.filter(({ to }) => to !== undefined);
      this.#windows.push({ ...window, from: Date.now(), marks, named: [], outside: [] });
      this.#saveWindows();
    });
  }

  /** Adds to what the open window's calls spell out. */
  note(named: string[], outside: string[]): void {
    this.window?.named.push(...named);
    this.window?.outside.push(...outside);
  }

  /** Stores what changed in the open window. */
  close(): Promise<void> {
    return this.#enqueue(async () => {
      const { window } = this;
      if (!window) return;
      const to = Date.now();
      // If this fails the window stays open, and the next scan has its changes.
      await this.#scan({});
      Object.assign(window, { to, named: [], marks: {} });
      if (window.doubt || !this.#snapshots?.wasPartial) this.#windows.pop();
      this.#saveWindows();
    });
  }

  /** Closes the open window as one in which nothing of the agent's ran. */
  cancel(): Promise<void> {
    return this.#enqueue(() => {
      if (this.window) this.#windows.pop();
      this.#saveWindows();
    });
  }

  /** The next scan is a full one. Once a day this also clears out the store. */
  endTurn(): Promise<void> {
    return this.#enqueue(async () => {
      const since = this.#turnBegan;
      this.#turnBegan = undefined;
      this.#named = new Set();
      this.#seen = new PathSet();
      const [limits, { bytes, prunedAt }] = [await this.#services.limits(), this.store.usage];
      if (since === undefined || (Date.now() - prunedAt < DAY_MS && bytes <= limits.bytes)) return;
      const { prune } = await import("./store/prune.ts");
      const checkouts = [...(this.#snapshots?.tree.checkouts ?? [])];
      const repositories = checkouts.flatMap((checkout) => gitDirOf(this.root, checkout) ?? []);
      await this.store.withContents((contents) =>
        prune(this.store, contents, { limits, since, pending: [], repositories }),
      );
    });
  }

  async end(): Promise<void> {
    try {
      await this.close();
    } finally {
      clearInterval(this.#heartbeat);
      this.#snapshots?.close();
      this.#snapshots = undefined;
    }
  }

  async #scan(request: ScanRequest): Promise<Tree> {
    const pace = new Pace(request.signal);
    try {
      const isFirst = this.#turnBegan === undefined;
      const snapshots = await this.#loaded(pace);
      this.#turnBegan ??= Date.now();
      for (const path of request.named ?? []) this.#named.add(path);
      let sightings = await this.#take(snapshots, { ...request, isFull: request.isFull || isFirst }, pace);
      if (this.window && !this.window.doubt) return snapshots.tree;
      if (isFirst && (await this.#tracked.update(snapshots.tree)))
        sightings = sightings.concat(await this.#take(snapshots, { isFull: true }, pace));
      this.#services.onSightings?.(sightings, snapshots.tree);
      return snapshots.tree;
    } finally {
      this.#services.onProgress?.();
    }
  }

  async #take(snapshots: Snapshots, { isFull = false, forced }: ScanRequest, pace: Pace): Promise<Sighting[]> {
    const limits = await this.#services.limits();
    const { tree } = snapshots;
    const waitsForRoom = isFull ? [...tree.gaps].filter((path) => tree.versions.get(path)?.gap === "no room") : [];
    const hasRoom = waitsForRoom.length > 0 && this.store.usage.bytes < limits.bytes / 4;
    const named = new PathSet([
      ...this.#named,
      ...(isFull ? this.#tracked.paths : []),
      ...(hasRoom ? waitsForRoom : []),
    ]);
    const { window } = this;
    const sightings = await snapshots.take(
      {
        named,
        seen: this.#seen,
        isFull,
        forced,
        limits,
        since: this.#turnBegan ?? Date.now(),
        agentSince: window && !window.doubt ? window.from - TICK_MS : undefined,
        onProgress: this.#services.onProgress,
        record: (found) => this.#record(tree, found),
      },
      pace,
    );
    this.#seen = named;
    if (!snapshots.wasPartial && this.#windows.some(({ to }) => to !== undefined)) {
      this.#windows = window ? [window] : [];
      this.#saveWindows();
    }
    return sightings;
  }

  async #record(tree: Tree, found: Found[]): Promise<void> {
    const byWindow = Map.groupBy(found, (change) => windowOf(change, this.#windows));
    for (const window of this.#windows) {
      const { key, from, to = Date.now(), doubt, named } = window;
      const isLast = window.to === undefined || window.wasKilled;
      const moved = isLast && !doubt ? await this.#reflogs.moves(tree, window.marks, window.to) : [];
      if (moved.length > 0) window.marks = await this.#reflogs.marks(tree);
      for (const move of moved) if (move.ref === "refs/stash") this.stashes.add(move.to);
      const moves = moved.filter(({ ref }) => ref === "HEAD");
      const changes = changesIn(window, byWindow.get(window) ?? [], this.logs);
      for (const { path } of doubt ? changes.filter(hasGrown) : []) this.logs.add(path);
      const outside = window.outside.splice(0);
      if (changes.length + moves.length + outside.length === 0) continue;
      const id = this.store.steps.add({ from, to, key }, { root: this.root, changes, moves, named, outside });
      if (!doubt) this.#services.onStep?.(id, key);
    }
  }

  #saveWindows(): void {
    const files = this.#snapshots?.files;
    clearInterval(this.#heartbeat);
    if (!files?.exists) return;
    files.windows = this.#windows;
    if (!this.window || this.window.doubt) return;
    this.#heartbeat = setInterval(() => files.showLife(), HEARTBEAT_MS).unref();
  }

  /** Takes over the tree that an earlier Pi left, and first finds what the windows of any that was killed had changed. */
  async #loaded(pace: Pace): Promise<Snapshots> {
    if (this.#snapshots?.files.exists) return this.#snapshots;
    const { workspace, store, algorithm } = this.#services;
    const { window } = this;
    const adopt = async (files: TreeFiles): Promise<Snapshots | undefined> => {
      const read = await files.read(new Pace());
      if (!read) return void files.remove();
      this.#snapshots?.close();
      this.#snapshots?.files.remove();
      this.#snapshots = new Snapshots(workspace, store, files, read);
      this.#windows = files.windows;
      return this.#snapshots;
    };
    const all = TreeFiles.list(store.treesDir, this.root);
    const left = all.filter(({ isInUse }) => !isInUse);
    const unfinished = left.filter(({ windows }) => windows.length > 0).reverse();
    let snapshots: Snapshots | undefined;
    for (const files of unfinished) {
      if (snapshots) await this.#take(snapshots, { isFull: true }, pace);
      if (files.claim()) snapshots = (await adopt(files)) ?? snapshots;
    }
    for (const files of left.filter((each) => !unfinished.includes(each) && each.claim())) {
      if (snapshots) files.remove();
      else snapshots = await adopt(files);
    }
    const like = all.find(({ exists }) => exists);
    snapshots ??= await adopt(TreeFiles.create(store.treesDir, this.root, algorithm, like));
    if (!snapshots) throw new Error(`${store.treesDir} cannot be read`);
    if (window && this.#windows.length === 0) this.#windows.push(window);
    return snapshots;
  }
}

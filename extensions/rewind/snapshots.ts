import { Capture, type CaptureOptions } from "./capture.ts";
import type { Pace } from "./pace.ts";
import type { CheckpointStore } from "./store/store.ts";
import type { TreeFiles } from "./store/tree-files.ts";
import type { Workspace } from "./tree/coverage.ts";
import { nameOf } from "./tree/path.ts";
import { Scan, type ScanOptions, type Sighting } from "./tree/scan.ts";
import type { Tree, Update } from "./tree/tree.ts";
import { hidesChanges, isPrecious, isSame } from "./tree/version.ts";
import { FolderWatcher } from "./tree/watcher.ts";
import type { Found } from "./window.ts";

/** A smaller tree is scanned in a few milliseconds. */
const MIN_WATCHED_ENTRIES = 1000;

export interface Snapshot extends CaptureOptions, Pick<ScanOptions, "named" | "seen"> {
  /** Look at every file, whatever the watcher says. */
  isFull: boolean;
  /** When the agent's call began, if one is running. */
  agentSince: number | undefined;
  /** Stores the changes. It runs before the tree forgets how things were, so that a kill between the two loses nothing. */
  record(found: Found[]): Promise<void>;
}

/** Brings a tree, and its files in the store, up to date with the disk. */
export class Snapshots {
  readonly tree: Tree;
  readonly files: TreeFiles;
  /** Whether the last one went by the watcher. */
  wasPartial = false;
  readonly #workspace: Workspace;
  readonly #store: CheckpointStore;
  #updates: number;
  #watcher: FolderWatcher | undefined;
  #isWatcherBehind = false;

  constructor(workspace: Workspace, store: CheckpointStore, files: TreeFiles, read: { tree: Tree; updates: number }) {
    this.#workspace = workspace;
    this.#store = store;
    this.files = files;
    this.tree = read.tree;
    this.#updates = read.updates;
  }

  /** Returns what was found anew. */
  async take(options: Snapshot, pace: Pace): Promise<Sighting[]> {
    const { tree } = this;
    if (tree.versions.size > MIN_WATCHED_ENTRIES) this.#watcher ??= FolderWatcher.of(tree.root);
    const dirty = await this.#watcher?.take();
    const only = options.isFull || this.#isWatcherBehind ? undefined : dirty;
    // Should this fail, the events that it took are lost.
    this.#isWatcherBehind = true;
    const scan = new Scan(tree, this.#workspace, { ...options, only, onFolder: this.#watcher?.watch });
    const sightings = await scan.run(pace);
    if (sightings.some(({ version }) => version?.kind === "file"))
      await this.#store.withContents((contents) =>
        new Capture(tree, this.#store, contents, options).run(sightings, pace),
      );
    // What the agent makes as something of the person's goes, as gzip does, may be that thing in another form.
    const hasLoss = sightings.some(({ path, version }) => !version && isPrecious(tree.versions.get(path)));
    for (const sighting of sightings) this.#mark(sighting, hasLoss ? undefined : options.agentSince);
    const covered = new Set(sightings.map(({ path }) => !tree.gaps.has(path) && tree.versions.get(path)?.ino));
    await options.record(sightings.flatMap((sighting) => this.#changeOf(sighting, covered) ?? []));
    if (sightings.length > 0) this.#save(sightings.map(({ path, version }): Update => [path, version]));
    this.#isWatcherBehind = false;
    this.wasPartial = only !== undefined;
    return sightings;
  }

  close(): void {
    this.#watcher?.close();
    this.files.release();
  }

  #changeOf(
    { path, version: after, isDiscovered, isLinked }: Sighting,
    covered: ReadonlySet<unknown>,
  ): Found | undefined {
    const before = this.tree.versions.get(path);
    if (isDiscovered || path === "" || (isSame(before, after) && !hidesChanges(before, after))) return undefined;
    // The sandbox puts an empty one there while commands run.
    const isPlaceholder = nameOf(path) === ".pi" && (before ?? after)?.kind === "folder" && !(before && after);
    const isClosed = before && after && [before.gap, after.gap].some((gap) => gap === "repository" || gap === "pi");
    return isPlaceholder || isClosed
      ? undefined
      : { path, before, after, isKnown: isLinked || covered.has(after?.ino) };
  }

  #mark(sighting: Sighting, agentSince: number | undefined): void {
    const { path, version, isDiscovered, isLinked } = sighting;
    if (!version || (version.kind !== "folder" && !version.gap)) return;
    const before = this.tree.versions.get(path);
    sighting.isNewGap = version.gap !== undefined && before?.gap === undefined;
    const isNew =
      agentSince !== undefined &&
      !isDiscovered &&
      !isLinked &&
      before?.ino !== version.ino &&
      version.born >= agentSince;
    const isKept = before?.isAgents && before.ino === version.ino;
    if (isNew || (isKept && (agentSince !== undefined || before.ctime === version.ctime))) version.isAgents = true;
  }

  #save(updates: Update[]): void {
    this.files.append(updates);
    for (const update of updates) this.tree.apply(update);
    this.#updates += updates.length;
    if (this.#updates < 2 * this.tree.versions.size + 1000) return;
    this.files.rewrite(this.tree);
    this.#updates = this.tree.versions.size;
  }
}

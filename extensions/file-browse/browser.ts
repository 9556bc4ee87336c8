import { Highlighter } from "../../lib/changes/highlighter.ts";
import { gitReader } from "../../lib/changes/reader.ts";
import { type Snapshot, TreeWatcher } from "../../lib/changes/watcher.ts";
import { ReadView, type ViewServices } from "../../lib/http/read-view.ts";
import type { Needs } from "../../lib/hub/extension.ts";
import { Root, type Tree } from "./root.ts";
import { filesRoutes } from "./routes.ts";
import { ShownPaths } from "./shown.ts";
import { fragmentFor } from "./target.ts";
import type { ChangesEvent } from "./view.ts";

const MAX_EVENT_PATHS = 500;

/** The page of files. It follows the conversation's folder, and watches that only while a tab is open. */
export class FileBrowser {
  readonly view: ReadView;
  #tree: Tree;
  #unwatch: (() => void)[] | undefined;

  constructor(services: ViewServices & Needs<"offers">, command: string) {
    const highlighter = new Highlighter();
    this.#tree = treeAt(services);
    const page = { dir: "file-browse/page", title: "Files" };
    const routes = filesRoutes(() => this.#tree, highlighter, command);
    this.view = new ReadView(services, "files", page, routes, () => this.#watchWhileOpen());
    services.session.onMove(() => {
      this.#stopWatching();
      this.#tree = treeAt(services);
      this.#watchWhileOpen();
    });
    services.session.onEnd(() => highlighter.close());
  }

  /** `typed` is a path as Pi's tools take it, with lines or a heading if need be. */
  open(typed: string): Promise<void> {
    this.#tree.watcher.prefetch();
    if (typed === "") return this.view.open();
    const fragment = fragmentFor(this.#tree.root, typed);
    this.view.send("go", { fragment });
    return this.view.open(fragment);
  }

  /** For a link that is about to be followed. */
  async url(typed: string): Promise<string> {
    const fragment = fragmentFor(this.#tree.root, typed);
    return (await this.view.url()) + fragment;
  }

  #watchWhileOpen(): void {
    if (!this.view.hasTabs) {
      this.#stopWatching();
      return;
    }
    const { watcher, shown } = this.#tree;
    this.#unwatch ??= [
      watcher.listen((update) => this.#sendChanges(update, update.paths)),
      shown.listen((paths) => void watcher.snapshot().then((now) => this.#sendChanges(now, paths))),
    ];
    void watcher.snapshot().then((now) => this.#sendChanges(now, now.status?.changes.map(({ path }) => path) ?? []));
  }

  #stopWatching(): void {
    for (const stop of this.#unwatch ?? []) stop();
    this.#unwatch = undefined;
  }

  #sendChanges({ status }: Snapshot, paths: string[]): void {
    this.view.send("changes", {
      branch: status?.branch ?? null,
      paths: paths.slice(0, MAX_EVENT_PATHS),
      more: paths.length > MAX_EVENT_PATHS,
      ...this.view.traffic,
    } satisfies ChangesEvent);
  }
}

function treeAt({ session, offers }: Needs<"session" | "offers">): Tree {
  const root = new Root(session.ctx.cwd);
  const git = gitReader(offers, root.dir);
  const watcher = new TreeWatcher(git);
  return { root, git, watcher, shown: new ShownPaths(root.dir, watcher) };
}

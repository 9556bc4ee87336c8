import { existsSync } from "node:fs";
import { relative, sep } from "node:path";
import { Highlighter } from "../../lib/changes/highlighter.ts";
import { gitReader } from "../../lib/changes/reader.ts";
import { type Snapshot, TreeWatcher } from "../../lib/changes/watcher.ts";
import { isUnder, realLocation } from "../../lib/fs/path.ts";
import { typedPath } from "../../lib/fs/tool-path.ts";
import { ReadView, type ViewServices } from "../../lib/http/read-view.ts";
import type { Needs } from "../../lib/hub/extension.ts";
import { Problem } from "../../lib/input/problem.ts";
import { sanitizeLine } from "../../lib/text/format.ts";
import { encodePath } from "./files.ts";
import { Root, type Tree } from "./root.ts";
import { filesRoutes } from "./routes.ts";
import type { ChangesEvent } from "./view.ts";

const MAX_EVENT_PATHS = 500;

/** The page of files. It follows the conversation's folder, and watches that only while a tab is open. */
export class FileBrowser {
  readonly view: ReadView;
  #tree: Tree;
  #unwatch: (() => void) | undefined;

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

  /** `typed` is a path as Pi's tools take it, with a line after a colon if need be. */
  open(typed: string): Promise<void> {
    this.#tree.watcher.prefetch();
    if (typed === "") return this.view.open();
    const { root } = this.#tree;
    const located = (path: string): string => realLocation(typedPath(path, root.dir));
    const [, path = typed, line] = (!existsSync(located(typed)) && /^(.+?):(\d+(?:-\d+)?)(?::\d+)?$/.exec(typed)) || [];
    const location = located(path);
    if (!isUnder(root.dir, location))
      throw new Problem(403, `${sanitizeLine(path)} is outside ${root.dir}, which is all that the page shows.`);
    const inner = relative(root.dir, location).replaceAll(sep, "/");
    if (!existsSync(root.locate(inner))) throw new Problem(404, `There is no ${sanitizeLine(path)} in ${root.dir}.`);
    const fragment = `#/${encodePath(inner)}${line ? `?L=${line}` : ""}`;
    this.view.send("go", { fragment });
    return this.view.open(fragment);
  }

  #watchWhileOpen(): void {
    if (!this.view.hasTabs) {
      this.#stopWatching();
      return;
    }
    const { watcher } = this.#tree;
    this.#unwatch ??= watcher.listen((update) => this.#sendChanges(update, update.paths));
    void watcher.snapshot().then((now) => this.#sendChanges(now, now.status?.changes.map(({ path }) => path) ?? []));
  }

  #stopWatching(): void {
    this.#unwatch?.();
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
  return { root, git, watcher: new TreeWatcher(git) };
}

import { existsSync } from "node:fs";
import { relative, sep } from "node:path";
import { Highlighter } from "../../lib/changes/highlighter.ts";
import { type GitReader, gitReader } from "../../lib/changes/reader.ts";
import { type Snapshot, TreeWatcher } from "../../lib/changes/watcher.ts";
import { isUnder, realLocation } from "../../lib/fs/path.ts";
import { typedPath } from "../../lib/fs/tool-path.ts";
import { ReadView } from "../../lib/http/read-view.ts";
import type { Needs } from "../../lib/hub/extension.ts";
import type { Services } from "../../lib/hub/services.ts";
import { Problem } from "../../lib/input/problem.ts";
import { sanitizeLine } from "../../lib/text/format.ts";
import { encodePath } from "./files.ts";
import { Root } from "./locate.ts";
import { filesRoutes } from "./routes.ts";
import type { Pulse } from "./view.ts";

const MAX_NAMED = 500;

interface Tree {
  root: Root;
  git: GitReader;
  watcher: TreeWatcher;
}

/** The page of files. It follows the conversation's folder, and watches that only while a tab is open. */
export class Browser {
  readonly command: string;
  readonly highlighter = new Highlighter();
  tree: Tree;
  readonly view: ReadView;
  #unwatch: (() => void) | undefined;

  constructor(services: Services, command: string) {
    this.command = command;
    this.tree = treeAt(services);
    const page = { dir: "file-browse/page", title: "Files" };
    this.view = new ReadView(services, "files", page, filesRoutes(this), () => this.#follow());
    services.session.onMove(() => {
      this.#stopWatching();
      this.tree = treeAt(services);
      this.#follow();
    });
    services.session.onEnd(() => this.highlighter.close());
  }

  /** `typed` is a path as Pi's tools take it, with a line after a colon if need be. */
  open(typed: string): Promise<void> {
    this.tree.watcher.prefetch();
    if (typed === "") return this.view.open();
    const { root } = this.tree;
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

  #follow(): void {
    if (!this.view.hasTabs) {
      this.#stopWatching();
      return;
    }
    const { watcher } = this.tree;
    this.#unwatch ??= watcher.listen((update) => this.#pulse(update, update.paths));
    void watcher.snapshot().then((now) => this.#pulse(now, now.status?.changes.map(({ path }) => path) ?? []));
  }

  #stopWatching(): void {
    this.#unwatch?.();
    this.#unwatch = undefined;
  }

  #pulse({ status }: Snapshot, paths: string[]): void {
    const named = { paths: paths.slice(0, MAX_NAMED), more: paths.length > MAX_NAMED };
    this.view.send("changes", { branch: status?.branch ?? null, ...named, ...this.view.traffic } satisfies Pulse);
  }
}

function treeAt({ session, offers }: Needs<"session" | "offers">): Tree {
  const root = new Root(session.ctx.cwd);
  const git = gitReader(offers, root.dir);
  return { root, git, watcher: new TreeWatcher(git) };
}

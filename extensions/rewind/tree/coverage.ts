import { namesIn, readIn, statIn } from "./disk.ts";
import { Ignores } from "./ignores.ts";
import { childOf, nameOf, parentOf } from "./path.ts";
import type { Gap } from "./version.ts";

const MB = 2 ** 20;
export const MAX_FILE_BYTES = 50 * MB;
const MAX_IGNORED_FILE_BYTES = 5 * MB;
const MAX_IGNORED_ENTRIES = 1000;
const MAX_IGNORED_FOLDER_BYTES = 50 * MB;
export const MAX_ENTRIES = 300_000;

/** Left out whatever their size, and whether or not they are ignored. */
const PACKAGES_AND_CACHES =
  /^(?:node_modules|bower_components|__pycache__|\.(?:\w+_cache|(?:parcel-|sass-)?cache|tox|nox|gradle|turbo|next|nuxt|svelte-kit|dart_tool|terraform|pnpm-store))$/;
/** Each marks its folder as one of those. */
const MARKERS = ["pyvenv.cfg", "CACHEDIR.TAG"];
/** A large ignored folder of such a name can be made again, so nobody is asked or told about it. */
const BUILDS =
  /(?:^|\/)(?:dist|_?build|cmake-build-[^/]*|target|out|bin|obj|coverage|htmlcov|vendor|deps|Pods|DerivedData|_site|storybook-static|\.(?:build|output|yarn|angular|vercel|stack-work|zig-cache))(?:\/|$)/;
/** Other tools' histories, which a rewind must leave alone like git's. */
const REPOSITORIES = [".git", ".jj", ".hg", ".svn"];

/** For the person. It follows the path, in brackets. */
export const WHY_NOT_COVERED: Readonly<Record<Gap, string>> = {
  generated: "generated",
  repository: "a repository",
  pi: "Pi's own state",
  large: `over ${MAX_FILE_BYTES / MB} MB`,
  ignored: "ignored and large",
  wide: "too many files",
  "no room": "no room for it",
  unreadable: "cannot be read",
};

export interface Workspace {
  root: string;
  /** The home folder, or one above it. Only what a call names is covered there. */
  isWide: boolean;
  /** Paths that are never looked into, such as a git directory with another name than `.git`. */
  closed: ReadonlyMap<string, Gap>;
}

/** Decides what one scan leaves out. */
export class Coverage {
  readonly #workspace: Workspace;
  readonly #ignores: Ignores;

  constructor(workspace: Workspace) {
    this.#workspace = workspace;
    this.#ignores = new Ignores(workspace.root);
  }

  /** What is not covered even where a call names it. */
  closed(path: string, isFolder: boolean): Gap | undefined {
    return isFolder && REPOSITORIES.includes(nameOf(path)) ? "repository" : this.#workspace.closed.get(path);
  }

  file(path: string, size: number, isNamed: boolean): Gap | undefined {
    if (size <= (isNamed ? MAX_FILE_BYTES : MAX_IGNORED_FILE_BYTES)) return undefined;
    if (this.#ignores.hasFile(path)) return BUILDS.test(parentOf(path)) ? "generated" : "ignored";
    return size > MAX_FILE_BYTES ? "large" : undefined;
  }

  /** `around` is the gap that the folder lies in, where a call names it all the same. */
  folder(path: string, names: string[], around?: Gap): Gap | undefined {
    if (path === "") return this.#workspace.isWide ? "wide" : undefined;
    if (this.#isGenerated(path, names)) return "generated";
    if (names.includes(".git") && this.#isWorktree(path)) return "repository";
    if (!(around || this.#ignores.hasFolder(path)) || this.#isSmall(path)) return undefined;
    return BUILDS.test(path) ? "generated" : (around ?? "ignored");
  }

  #isGenerated(path: string, names: string[]): boolean {
    return PACKAGES_AND_CACHES.test(nameOf(path)) || MARKERS.some((name) => names.includes(name));
  }

  #isWorktree(path: string): boolean {
    return /\/worktrees\/[^/]+$/.test(readIn(this.#workspace.root, `${path}/.git`, 8192)?.toString() ?? "");
  }

  #isSmall(top: string): boolean {
    const { root } = this.#workspace;
    let [entries, bytes] = [0, 0];
    const folders = [top];
    for (const folder of folders) {
      const names = namesIn(root, folder) ?? [];
      if (this.#isGenerated(folder, names) || this.closed(folder, true)) continue;
      entries += names.length;
      if (entries > MAX_IGNORED_ENTRIES) return false;
      for (const path of names.map((name) => childOf(folder, name))) {
        const stats = statIn(root, path);
        if (stats?.isDirectory()) folders.push(path);
        else if (stats && stats.size <= MAX_IGNORED_FILE_BYTES) bytes += stats.size;
      }
    }
    return bytes <= MAX_IGNORED_FOLDER_BYTES;
  }
}

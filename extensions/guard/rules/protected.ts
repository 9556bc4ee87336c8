import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import type { DiskView } from "../../../lib/fs/disk-view.ts";
import { foldCase } from "../../../lib/fs/letter-case.ts";
import { isUnder, namesBelow } from "../../../lib/fs/path.ts";
import { configHome } from "./credentials.ts";
import type { FileIndex } from "./file-index.ts";
import { controlsOf, namedBy } from "./git-controls.ts";
import { startupPlaces } from "./startup-files.ts";

/** A file or folder that later runs code outside the sandbox, so writing it needs approval at every level. */
export interface ProtectedPath {
  path: string;
  /** Such as "git's hooks or config". */
  what: string;
  /** The `.git` of the repository below the workspace that it belongs to. */
  repository?: string;
  /** It is protected because another file names it, so it may have been there all along. */
  isNamed?: boolean;
  /** It lies among what a build makes and removes, so the sandbox checks it instead of locking it. */
  isDisposable?: boolean;
}

export const PI = "Pi's configuration";
const GIT = "git's hooks or config";
/** Each of these programs also asks before it first runs what such a file names. */
export const TOOL = "a file that another program runs";

/** Protected at any depth of a project. */
const BY_NAME: Readonly<Record<string, string>> = {
  ".pi": PI,
  ".husky": GIT,
  ".envrc": TOOL,
  ".mcp.json": TOOL,
  ".vscode/tasks.json": TOOL,
  ".vscode/mcp.json": TOOL,
  ".cursor/mcp.json": TOOL,
  ".claude/settings.json": TOOL,
  ".claude/settings.local.json": TOOL,
};
const FIRST_NAMES = new Set([".git", ...Object.keys(BY_NAME).map((name) => name.split("/")[0])]);
const BUILD_FOLDER = /^(?:\.(?!git$).*|_?build.*|_?deps|target|out|dist|te?mp|cache)$/;
const IN_GIT_DIR = /^.*?\/\.git(?:$|(?:\/.*)?\/(?:config|config\.worktree|hooks|commondir|gitdir)(?=\/|$))/;

export interface Project {
  cwd: string;
  workspace: string;
  /** False where the workspace is too wide to be searched. */
  isSearched: boolean;
  agentDir: string;
}

/** Every protected place that is known: those at the project's top whether they exist or not, and those found below. */
export function protectedPaths(
  { cwd, workspace, isSearched, agentDir }: Project,
  index: FileIndex,
  disk: DiskView,
): ProtectedPath[] {
  const found = isSearched ? index.find(workspace, "protected", ({ name }) => FIRST_NAMES.has(foldCase(name))) : [];
  const ownGit = join(workspace, ".git");
  const nested = found.filter((path) => foldCase(basename(path)) === ".git" && path !== ownGit);
  const isDisposable = (dir: string): boolean =>
    !isUnder(dir, cwd) && namesBelow(workspace, dir).some((name) => BUILD_FOLDER.test(name));
  const byName = (dir: string, first?: string): ProtectedPath[] =>
    Object.entries(BY_NAME)
      .filter(([name]) => first === undefined || name.split("/")[0] === first)
      .map(([name, what]) => ({
        path: join(dir, name),
        what,
        repository: innermost(nested, dir),
        isDisposable: isDisposable(dir),
      }));
  const ofRepository = (dotGit: string, repository?: string): ProtectedPath[] => {
    const controls = controlsOf(dotGit);
    return [
      ...controls.map((path) => ({ path, what: GIT, repository, isDisposable: isDisposable(dirname(dotGit)) })),
      ...namedBy(controls, dirname(dotGit)).map((path) => ({ path, what: GIT, repository, isNamed: true })),
    ];
  };
  const all: ProtectedPath[] = [
    { path: agentDir, what: PI },
    ...[join(homedir(), ".gitconfig"), join(configHome(), "git")].map((path) => ({ path, what: GIT })),
    ...startupPlaces().map((path) => ({ path, what: "a start-up file" })),
    ...[workspace, cwd].flatMap((dir) => byName(dir)),
    ...ofRepository(ownGit),
    ...found.flatMap((path) => byName(dirname(path), foldCase(basename(path)))),
    ...nested.flatMap((dotGit) => ofRepository(dotGit, dotGit)),
  ];
  const unique = new Map<string, ProtectedPath>();
  for (const place of all) if (!unique.has(place.path)) unique.set(place.path, place);
  for (const place of [...unique.values()]) {
    const target = disk.real(place.path) ?? place.path;
    if (!unique.has(target)) unique.set(target, { ...place, path: target, isNamed: true });
  }
  return [...unique.values()];
}

/** The protected place that holds `path`, by the names between `start` and it. It need not exist. */
export function protectedByName(start: string, path: string): ProtectedPath | undefined {
  const names = namesBelow(start, path);
  const below = foldCase(`/${names.join("/")}/`);
  const upTo = (end: number, what: string): ProtectedPath => ({
    path: join(start, ...names.slice(0, below.slice(0, end).split("/").length - 1)),
    what,
  });
  for (const [name, what] of Object.entries(BY_NAME)) {
    const at = below.indexOf(`/${name}/`);
    if (at >= 0) return upTo(at + name.length + 1, what);
  }
  const [git] = below.slice(0, -1).match(IN_GIT_DIR) ?? [];
  return git ? upTo(git.length, GIT) : undefined;
}

function innermost(repositories: string[], dir: string): string | undefined {
  return repositories
    .filter((dotGit) => isUnder(dirname(dotGit), dir))
    .sort((one, other) => other.length - one.length)[0];
}

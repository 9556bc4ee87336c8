import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, parse, resolve } from "node:path";
import { globSync } from "tinyglobby";
import { PACK } from "../../../lib/build/dist.ts";
import type { Settings } from "../../../lib/config/settings.ts";
import { foldCase } from "../../../lib/fs/letter-case.ts";
import { isUnder, leadsTo, namesBelow, realLocation } from "../../../lib/fs/path.ts";
import { readLoosely } from "../../../lib/fs/text-file.ts";
import { spellings } from "../../../lib/fs/tool-path.ts";
import { type Checkout, checkoutsOf } from "../../../lib/git/checkout.ts";
import { compileCaches } from "../../../lib/pi/installation.ts";
import { configHome, credentialStores, PROCESS_SECRETS, readableState } from "./credentials.ts";
import { PathList } from "./path-list.ts";
import { workspaceOf } from "./workspace.ts";

const MAX_CONFIG_BYTES = 1024 * 1024;
const STARTUP_FILES = [".bashrc", ".bash_profile", ".bash_login", ".profile", ".zshrc", ".zshenv", ".zprofile"];
const STARTUP_CONFIG = ["fish", "autostart", "systemd"];
const GIT_CONTROL = ["config", "config.worktree", "hooks", "commondir"];

export interface ProtectedPath {
  path: string;
  /** Such as "git's hooks or config". */
  what: string;
}

const PI = "Pi's configuration";
const GIT = "git's hooks or config";

/** Where the model may read and write. The rules and the sandbox both go by this, so they agree. */
export class Places {
  readonly cwd: string;
  /** The checkout that holds the working directory, or else that directory. */
  readonly workspace: string;
  readonly git: Checkout["git"];
  readonly agentDir: string;
  readonly credentials: string[];
  /** Readable, although they are inside one of `credentials`. */
  readonly shown: string[];
  readonly allowed: PathList;
  readonly asked: PathList;
  readonly denied: PathList;
  #protected: ProtectedPath[] | undefined;

  constructor(
    { dir: cwd, repo }: { dir: string; repo: string },
    agentDir: string,
    settings: Settings,
    allowedPaths: string[],
  ) {
    this.cwd = realLocation(cwd);
    ({ top: this.workspace, git: this.git } = workspaceOf(cwd));
    this.agentDir = realLocation(agentDir);
    this.credentials = withTargets(credentialStores(this.agentDir, settings));
    this.shown = readableState(this.agentDir, repo);
    this.allowed = new PathList(allowedPaths, this.workspace);
    const [asked, denied] = [settings["guard.ask"].paths, settings["guard.deny"].paths];
    const checkouts = this.git && asked.length + denied.length > 0 ? checkoutsOf(this.git.common) : [];
    // An entry covers its look-alike Unicode spellings, since the person cannot see which one a file has.
    this.asked = new PathList(asked.flatMap(spellings), this.workspace, checkouts);
    this.denied = new PathList(denied.flatMap(spellings), this.workspace, checkouts);
  }

  isCredential(path: string): boolean {
    if (PROCESS_SECRETS.test(path)) return true;
    return this.credentials.some((store) => isUnder(store, path)) && !this.shown.some((each) => isUnder(each, path));
  }

  isHidden(path: string): boolean {
    return this.isCredential(path) || [this.denied, this.asked].some((list) => list.covering(path).length > 0);
  }

  /** What the model may never write: the guard's settings, state and code, stored approvals, Pi's compile caches. */
  immutable(): string[] {
    // npm puts a package's dependencies beside it.
    const installed = PACK.match(/^.*?[\\/]node_modules(?=[\\/])/)?.[0];
    return withTargets([
      ...["belay.json", "belay", "wechat", "sessions"].map((name) => join(this.agentDir, name)),
      ...[this.workspace, this.cwd].map((dir) => join(dir, ".pi", "belay.json")),
      ...(installed
        ? [installed]
        : ["dist", "extensions", "lib", "agents", "node_modules", "package.json"].map((name) => join(PACK, name))),
      ...Object.values(compileCaches()),
    ]);
  }

  /** Files that later run code outside the sandbox, so writing them needs approval at every level. */
  protected(): ProtectedPath[] {
    const home = (name: string): string => join(homedir(), name);
    const config = (name: string): string => join(configHome(), name);
    this.#protected ??= Object.entries({
      [PI]: [join(this.workspace, ".pi"), join(this.cwd, ".pi"), this.agentDir],
      [GIT]: [...this.#gitControls(), home(".gitconfig"), config("git")],
      "a start-up file": [...STARTUP_FILES.map(home), ...STARTUP_CONFIG.map(config)],
    }).flatMap(([what, paths]) => withTargets(paths).map((path) => ({ path, what })));
    return this.#protected;
  }

  /** The protected place that holds `path`, also in a repository or project other than this one. */
  protectedAt(path: string): ProtectedPath | undefined {
    const isInside = isUnder(this.workspace, path);
    const start = isInside ? this.workspace : parse(path).root;
    const names = namesBelow(start, path);
    const below = foldCase(`/${names.join("/")}`);
    const [pi] = below.match(/^.*?\/\.pi(?=\/|$)/) ?? [];
    const [git] =
      below.match(/^.*?\/\.git(?:$|(?:\/.*)?\/(?:config|config\.worktree|hooks|commondir|gitdir)(?=\/|$))/) ?? [];
    const depth = ((pi ?? git)?.split("/").length ?? 1) - 1;
    const elsewhere = depth > 0 ? { path: join(start, ...names.slice(0, depth)), what: pi ? PI : GIT } : undefined;
    // A project may itself lie in a protected folder, as a package of Pi's does.
    const known = this.protected().filter((each) => !isInside || !isUnder(each.path, start));
    return known.find((each) => isUnder(each.path, path)) ?? elsewhere;
  }

  #gitControls(): string[] {
    if (!this.git) return [];
    const { dir, common } = this.git;
    const others = globSync(["worktrees/*/HEAD", "modules/**/HEAD"], {
      cwd: common,
      ignore: ["**/{objects,logs,refs}/**"],
    }).map((head) => join(common, dirname(head)));
    const config = join(common, "config");
    const hooksPath =
      existsSync(config) && readLoosely(config, MAX_CONFIG_BYTES).match(/^\s*hooksPath\s*=\s*"?([^"\n]*[^"\s])/im)?.[1];
    return [
      ...[common, ...others].flatMap((each) => [...GIT_CONTROL, "gitdir"].map((name) => join(each, name))),
      ...(dir === join(this.workspace, ".git") ? [] : [join(this.workspace, ".git")]),
      ...(hooksPath && !hooksPath.startsWith("/dev/")
        ? [resolve(this.workspace, hooksPath.replace(/^~/, homedir()))]
        : []),
    ];
  }
}

/** Each path as it is spelled and where it leads, since a store may be a symlink into a folder of dotfiles. */
function withTargets(paths: string[]): string[] {
  // A link that this process cannot follow is left out, since the model's tools cannot follow it either.
  return [...new Set(paths.flatMap((path) => [path, ...leadsTo(path)]))];
}

import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { birthTimeOf } from "../fs/birth-time.ts";
import { readJsonFile, writeJsonFile } from "../fs/json-file.ts";
import { realLocation } from "../fs/path.ts";
import { digest, type Identity, identify, identifyFolder, stateName } from "./identity.ts";

const STATE_NAME = /-[\da-f]{10}$/;

/** The stored record that ties a folder to its state. Several folders may share one state. */
export interface Project extends Identity {
  /** Names the folders that hold the state. It never changes, so stored paths into them hold. */
  repo: string;
  /** An orphan may be this folder's, and the person has not answered yet. */
  isUndecided?: boolean;
  at: number;
}

/** Stored state whose project folder is gone or unknown. */
export interface Orphan {
  repo: string;
  /** Where its project was last seen, if that is known. */
  path: string | undefined;
  lastUsed: number;
  /** Whether anything suggests that it is this project's. */
  isLikely: boolean;
}

/** Which state belongs to which folder. It is kept in the agent directory, where no command of the model's can write. */
export class Projects {
  readonly #stateDir: string;
  readonly #recordDir: string;
  readonly #cwd: string;
  readonly #here: Identity;

  constructor(agentDir: string, cwd: string) {
    this.#stateDir = join(agentDir, "belay");
    this.#recordDir = join(this.#stateDir, "projects");
    this.#cwd = cwd;
    this.#here = identify(cwd);
  }

  get path(): string {
    return this.#here.path;
  }

  /** Finds or creates this folder's record. Only a match that cannot be forged gives it existing state. */
  find(): Project {
    const here = this.#here;
    const known = readRecord(this.#fileOf(here));
    if (known?.path === here.path && String(known.hints) === String(here.hints)) return known;
    const all = known ? [] : this.#records();
    const same = known ?? sameFolder(here, all);
    const repo = same?.repo ?? this.#legacyState(all);
    const project = { ...here, repo: repo ?? stateName(here.path, keyOf(here)), at: Date.now() };
    const isUndecided = repo ? same?.isUndecided : this.orphans(project.repo, all).some(({ isLikely }) => isLikely);
    const record = { ...project, isUndecided };
    try {
      this.#save(record);
    } catch {
      // The disk is full. The next start computes the same record.
    }
    return record;
  }

  /** Records the person's choice of state for this folder. Nothing is moved or deleted. */
  assign(repo: string): void {
    this.#save({ ...this.#here, repo, at: Date.now() });
  }

  /** Gives this folder new, empty state. The old state becomes an orphan, unless another folder uses it. */
  assignEmpty(): void {
    this.assign(stateName(this.#here.path, crypto.randomUUID()));
  }

  /** Every state other than `own` whose project is gone or may be this one, most recently used first. */
  orphans(own: string, all = this.#records()): Orphan[] {
    const here = this.#here;
    // After `git init` in a parent folder, the working directory may still have a record of its own.
    const inner = identifyFolder(realLocation(this.#cwd)).folder;
    const isRelated = ({ folder, git }: Project): boolean =>
      [here.folder, inner].includes(folder) || (git !== undefined && git === here.git);
    const isAlike = ({ path, hints }: Project): boolean =>
      path === here.path ||
      (hints.length === 0 && basename(path) === basename(here.path)) ||
      hints.some((hint) => here.hints.includes(hint));
    const byRepo = Map.groupBy(all, ({ repo }) => repo);
    return (existsSync(this.#stateDir) ? readdirSync(this.#stateDir) : [])
      .filter((repo) => STATE_NAME.test(repo) && repo !== own)
      .flatMap((repo): Orphan | [] => {
        const records = byRepo.get(repo);
        if (!records) return this.#unrecordedOrphan(repo);
        if (!records.some(isRelated) && records.some(isStillThere)) return [];
        const isLikely = records.some((record) => isRelated(record) || isAlike(record));
        return { repo, path: records[0]?.path, lastUsed: this.#lastUse(repo), isLikely };
      })
      .sort((one, other) => other.lastUsed - one.lastUsed);
  }

  /** 0.1.0 named state after the path. It is this folder's unless the folder was made or renamed after its last use. */
  #legacyState(all: Project[]): string | undefined {
    const { path } = this.#here;
    // A rename updates ctime but not mtime.
    const { ctimeMs, mtimeMs } = statSync(path);
    const renamed = ctimeMs > mtimeMs ? Math.floor(ctimeMs) : 0;
    return legacyPaths(path).flatMap((legacyPath) => {
      const repo = stateName(path, legacyPath);
      const isFree =
        existsSync(legacyPath) && existsSync(join(this.#stateDir, repo)) && !all.some((one) => one.repo === repo);
      const born = isFree ? Number((birthTimeOf(legacyPath) ?? 0n) / 1_000_000n) : Infinity;
      return Math.max(born, renamed) <= this.#lastUse(repo) ? repo : [];
    })[0];
  }

  /**
   * For state with no record: 0.1.0's, or one that was replaced. Only its sessions' files tell where the project was.
   */
  #unrecordedOrphan(repo: string): Orphan | [] {
    const named = (path: string): boolean =>
      legacyPaths(path).some((legacyPath) => stateName(path, legacyPath) === repo);
    const lastUsed = this.#lastUse(repo);
    if (named(this.#here.path)) return { repo, path: this.#here.path, lastUsed, isLikely: true };
    const hasOurName = repo.replace(STATE_NAME, "") === stateName(this.#here.path, "").replace(STATE_NAME, "");
    const path = hasOurName ? this.#sessionDirs(repo).flatMap(withParents).find(named) : undefined;
    return path && existsSync(path) ? [] : { repo, path, lastUsed, isLikely: path !== undefined };
  }

  #sessionDirs(repo: string): string[] {
    return jsonFilesIn(join(this.#stateDir, repo, "sessions")).flatMap(
      (file) => (readJsonFile(file) as { dir?: string } | undefined)?.dir ?? [],
    );
  }

  #lastUse(repo: string): number {
    const times = ["", "state.db", "memory.md", "sessions"].map(
      (name) => statSync(join(this.#stateDir, repo, name), { throwIfNoEntry: false })?.mtimeMs ?? 0,
    );
    return Math.max(...times);
  }

  /** The newest first. */
  #records(): Project[] {
    return jsonFilesIn(this.#recordDir)
      .flatMap((file) => readRecord(file) ?? [])
      .sort((one, other) => other.at - one.at);
  }

  #fileOf(identity: Identity): string {
    return join(this.#recordDir, `${digest(keyOf(identity))}.json`);
  }

  #save(project: Project): void {
    writeJsonFile(this.#fileOf(project), project);
  }
}

function keyOf({ device, folder, git = "" }: Identity): string {
  return [device, folder, git].join(" ");
}

/** Matches loosely: a device number can change at a reboot, and `git init` or deleting `.git` keeps the project. */
function sameFolder(here: Identity, all: Project[]): Project | undefined {
  const records = all.filter(({ folder, device, path, git }) =>
    folder === here.folder
      ? device === here.device || path === here.path
      : // Some network disks make up new inodes each time they are mounted.
        path === here.path && git !== undefined && git === here.git && !birthTimeOf(path),
  );
  const repositories = records.filter(({ git }) => git);
  return here.git && repositories.length > 0 ? repositories.find(({ git }) => git === here.git) : records[0];
}

function isStillThere({ path, folder }: Project): boolean {
  try {
    return identifyFolder(path).folder === folder;
  } catch {
    return false;
  }
}

/** The paths that 0.1.0 hashed into a state's name: the git directory, or else the folder itself. */
function legacyPaths(path: string): string[] {
  return [join(path, ".git"), path];
}

function withParents(path: string): string[] {
  return path === dirname(path) ? [path] : [path, ...withParents(dirname(path))];
}

function jsonFilesIn(dir: string): string[] {
  return (existsSync(dir) ? readdirSync(dir) : []).flatMap((name) => (name.endsWith(".json") ? join(dir, name) : []));
}

function readRecord(file: string): Project | undefined {
  const record = readJsonFile(file) as Project | undefined;
  return typeof record?.repo === "string" && typeof record.path === "string" && Array.isArray(record.hints)
    ? record
    : undefined;
}

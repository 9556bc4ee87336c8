import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { realLocation } from "../fs/path.ts";
import { birthOf, digest, type Identity, identify, identifyFolder, stateName } from "./identity.ts";

const STATE_NAME = /-[\da-f]{10}$/;

/** Ties one folder to its state. Several folders may have the same. */
export interface Project extends Identity {
  /** Names the folders that hold the state. It never changes, so stored paths into them hold. */
  repo: string;
  /** Other state may be this folder's, and the person has not said. */
  isUndecided?: boolean;
  at: number;
}

/** State that no folder is known to have. */
export interface Stray {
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

  /** This folder's project. Only a match that cannot be forged gives it state that exists. */
  find(): Project {
    const here = this.#here;
    const known = readRecord(this.#fileOf(here));
    if (known?.path === here.path && String(known.hints) === String(here.hints)) return known;
    const all = known ? [] : this.#records();
    const same = known ?? sameFolder(here, all);
    const repo = same?.repo ?? this.#fromFormat1(all);
    const project = { ...here, repo: repo ?? stateName(here.path, keyOf(here)), at: Date.now() };
    const isUndecided = repo ? same?.isUndecided : this.strays(project.repo, all).some(({ isLikely }) => isLikely);
    try {
      return this.#save({ ...project, isUndecided });
    } catch {
      // On a full disk. The next start comes to the same answer.
      return { ...project, isUndecided };
    }
  }

  /** The person's word on which state this folder has. Nothing is moved or deleted. */
  settle(repo: string): void {
    this.#save({ ...this.#here, repo, at: Date.now() });
  }

  /** Gives this folder state that is empty. What it had is then a stray, or stays another folder's. */
  startAfresh(): void {
    this.settle(stateName(this.#here.path, crypto.randomUUID()));
  }

  /** All state but `own` whose project is gone, or may be this one. The last used comes first. */
  strays(own: string, all = this.#records()): Stray[] {
    const here = this.#here;
    // `git init` in a folder above makes a project of its own part of another.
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
      .flatMap((repo): Stray | [] => {
        const records = byRepo.get(repo);
        if (!records) return this.#unrecorded(repo);
        if (!records.some(isRelated) && records.some(isStillThere)) return [];
        const isLikely = records.some((record) => isRelated(record) || isAlike(record));
        return { repo, path: records[0]?.path, lastUsed: this.#lastUse(repo), isLikely };
      })
      .sort((one, other) => other.lastUsed - one.lastUsed);
  }

  /** 0.1.0 named state after the path. It is this folder's unless the folder came here after it was last used. */
  #fromFormat1(all: Project[]): string | undefined {
    const { path } = this.#here;
    // A rename sets a folder's time of change, and not its time of modification.
    const { ctimeMs, mtimeMs } = statSync(path);
    const renamed = ctimeMs > mtimeMs ? Math.floor(ctimeMs) : 0;
    return format1Homes(path).flatMap((home) => {
      const repo = stateName(path, home);
      const isFree =
        existsSync(home) && existsSync(join(this.#stateDir, repo)) && !all.some((one) => one.repo === repo);
      const born = isFree ? Number((birthOf(home) ?? 0n) / 1_000_000n) : Infinity;
      return Math.max(born, renamed) <= this.#lastUse(repo) ? repo : [];
    })[0];
  }

  /** From 0.1.0, or left for other state. Only a session's listing tells where its project was. */
  #unrecorded(repo: string): Stray | [] {
    const named = (path: string): boolean => format1Homes(path).some((home) => stateName(path, home) === repo);
    const lastUsed = this.#lastUse(repo);
    if (named(this.#here.path)) return { repo, path: this.#here.path, lastUsed, isLikely: true };
    const hasOurName = repo.replace(STATE_NAME, "") === stateName(this.#here.path, "").replace(STATE_NAME, "");
    const path = hasOurName ? this.#listedDirs(repo).flatMap(withParents).find(named) : undefined;
    return path && existsSync(path) ? [] : { repo, path, lastUsed, isLikely: path !== undefined };
  }

  #listedDirs(repo: string): string[] {
    return filesIn(join(this.#stateDir, repo, "sessions")).flatMap(
      (file) => readJson<{ dir: string }>(file)?.dir ?? [],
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
    return filesIn(this.#recordDir)
      .flatMap((file) => readRecord(file) ?? [])
      .sort((one, other) => other.at - one.at);
  }

  #fileOf(identity: Identity): string {
    return join(this.#recordDir, `${digest(keyOf(identity))}.json`);
  }

  #save(project: Project): Project {
    const file = this.#fileOf(project);
    mkdirSync(this.#recordDir, { recursive: true, mode: 0o700 });
    writeFileSync(`${file}.${process.pid}`, JSON.stringify(project), { mode: 0o600 });
    renameSync(`${file}.${process.pid}`, file);
    return project;
  }
}

function keyOf({ device, folder, git = "" }: Identity): string {
  return [device, folder, git].join(" ");
}

/** A device's number can change at a reboot, and `git init` or the removal of `.git` leaves the project what it was. */
function sameFolder(here: Identity, all: Project[]): Project | undefined {
  const records = all.filter(({ folder, device, path, git }) =>
    folder === here.folder
      ? device === here.device || path === here.path
      : // Some network disks make up new inodes each time they are mounted.
        path === here.path && git !== undefined && git === here.git && !birthOf(path),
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

/** What 0.1.0 made the name from: git's folder, or else the folder itself. */
function format1Homes(path: string): string[] {
  return [join(path, ".git"), path];
}

function withParents(path: string): string[] {
  return path === dirname(path) ? [path] : [path, ...withParents(dirname(path))];
}

function filesIn(dir: string): string[] {
  return (existsSync(dir) ? readdirSync(dir) : []).flatMap((name) => (name.endsWith(".json") ? join(dir, name) : []));
}

function readRecord(file: string): Project | undefined {
  const record = readJson<Project>(file);
  return typeof record?.repo === "string" && typeof record.path === "string" && Array.isArray(record.hints)
    ? record
    : undefined;
}

function readJson<Shape>(file: string): Shape | undefined {
  try {
    return JSON.parse(readFileSync(file, "utf8"));
  } catch {
    // Missing, or cut short by a power cut.
    return undefined;
  }
}

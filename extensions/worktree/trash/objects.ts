import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { join, resolve } from "node:path";
import { onDisk } from "../../../lib/fs/byte-path.ts";
import { baseDirOf, pipeGit } from "../finish/run.ts";
import { type Repository, type Tree, targetOf } from "../repository.ts";
import { filesOf, listItems } from "./files.ts";
import { restoreLfsObjects, saveLfsObjects } from "./lfs.ts";

const OBJECT_ID = /\b(?:[\da-f]{40}|[\da-f]{64})\b/g;
const MAX_STATE_BYTES = 1024 * 1024;
const PUBLISHED = ["HEAD", "main", "master"].map((name) => `refs/remotes/*/${name}`);
/** Younger commits of a local branch may yet be amended or rebased. */
const SETTLED = "--before=30.days.ago";

/**
 * Packs into `folder` all that a worktree needs and `git gc` could prune once it is gone: its commits, what it has
 * staged, and what its reflog or a rebase under way points to. Other branches may be discarded too, so only the trunk's
 * history is left out.
 */
export async function packObjects(repository: Repository, tree: Tree, folder: string): Promise<void> {
  const { git } = repository;
  const home = baseDirOf(repository);
  const lines = async (...args: string[]): Promise<string[]> => (await git(...args)).split("\n").filter(Boolean);
  const inIndex = ["rev-list", "--single-worktree", "--objects", "--no-object-names", "--indexed-objects"];
  const beyondHead = tree.head ? ["--not", `${tree.head}^{tree}`] : [];
  // An index that git cannot read is saved as it is, and points to nothing.
  const staged = await lines(`--git-dir=${tree.admin}`, ...inIndex, ...beyondHead).catch(() => []);
  const named = [...(tree.head ? [tree.head] : []), ...staged, ...(await idsIn(tree.admin))];
  const present = await pipeGit(home, ["cat-file", "--batch-check=%(objectname)"], [...new Set(named)]);

  const target = await targetOf(repository, tree);
  const trunk = [
    ...(await lines("for-each-ref", "--format=%(objectname)", ...PUBLISHED)),
    ...(target ? await lines("rev-list", "-1", SETTLED, target.tip, "--") : []),
  ];
  const revisions = [...present.filter((line) => !line.endsWith(" missing")), ...trunk.map((id) => `^${id}`)];
  // Git builds a pack among its objects and then renames it, which would fail across disks.
  const alternate = `"${(await objectsOf(repository)).replace(/["\\]/g, "\\$&")}"`;
  const environment = { GIT_OBJECT_DIRECTORY: folder, GIT_ALTERNATE_OBJECT_DIRECTORIES: alternate };
  const pack = ["pack-objects", "--revs", "--quiet", "--delta-base-offset", "--missing=allow-promisor"];
  mkdirSync(join(folder, "pack"), { recursive: true });
  await pipeGit(home, [...pack, join(folder, "pack", "pack")], revisions, environment);
  await saveLfsObjects(repository, folder);
}

/** Gives the repository the objects that `packObjects` saved. */
export async function unpackObjects(repository: Repository, folder: string): Promise<void> {
  const [from, to] = [join(folder, "pack"), join(await objectsOf(repository), "pack")];
  mkdirSync(to, { recursive: true });
  // Git finds a pack by its index, so that comes last.
  const names = readdirSync(from).sort((one, other) => Number(one.endsWith(".idx")) - Number(other.endsWith(".idx")));
  for (const name of names.filter((each) => !existsSync(join(to, each)))) {
    const partial = join(to, `tmp_${crypto.randomUUID()}`);
    copyFileSync(join(from, name), partial);
    renameSync(partial, join(to, name));
  }
  await restoreLfsObjects(repository, folder);
}

async function objectsOf(repository: Repository): Promise<string> {
  return resolve(baseDirOf(repository), await repository.git("rev-parse", "--git-path", "objects"));
}

/** The object ids in git's own files for a worktree. Its submodules have their objects with them. */
async function idsIn(admin: string): Promise<string[]> {
  const items = await listItems(admin, [""], ({ raw }) => raw !== "modules" && raw !== "index");
  return filesOf(items)
    .filter(({ stats }) => stats.isFile() && stats.size <= MAX_STATE_BYTES)
    .flatMap(({ raw }) => readFileSync(onDisk(admin, raw), "latin1").match(OBJECT_ID) ?? []);
}

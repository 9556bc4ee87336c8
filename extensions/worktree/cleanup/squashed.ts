import { literal } from "../../../lib/changes/reader.ts";
import { baseDirOf, pipeGit, runGit } from "../finish/run.ts";
import { fieldsOf } from "../git.ts";
import type { Repository } from "../repository.ts";
import { hasWorkOf } from "./merged.ts";

const MAX_COMMITS = "--max-count=50";
const MAX_PATHS = 200;

/** The newest commit of a branch whose work `tip` has, in whatever way. */
export async function lastMerged(repository: Repository, head: string, tip: string): Promise<string | undefined> {
  const { git } = repository;
  if (await hasWorkOf(git, head, tip)) return head;
  return (await lastSquashed(repository, head, tip)) ?? git("merge-base", head, tip).catch(() => undefined);
}

/** The newest commit of a branch that went on after it was squashed into `tip`. Git itself keeps no trace of a squash. */
export async function lastSquashed(repository: Repository, head: string, tip: string): Promise<string | undefined> {
  const { git } = repository;
  const listed = async (...args: string[]): Promise<string[]> =>
    (await git("rev-list", MAX_COMMITS, ...args)).split("\n").filter(Boolean);
  try {
    const base = await git("merge-base", head, tip);
    if (base === tip) return undefined;
    const touched = await git("log", "-z", "--format=", "--name-only", "--no-show-signature", `${tip}..${head}`, "--");
    const paths = [...new Set(fieldsOf(touched))].slice(0, MAX_PATHS).map(literal);
    const theirs = paths.length > 0 ? await listed("--no-merges", `${base}..${tip}`, "--", ...paths) : [];
    if (theirs.length === 0) return undefined;
    const squashes = new Set((await patchIds(repository, theirs)).values());
    const ours = await listed("--first-parent", `${base}..${head}`, "--");
    // Each squash holds the changes since the one before.
    let found: string | undefined;
    for (let rest = ours; rest.length > 0; ) {
      const since = found ?? base;
      const ids = await patchIds(
        repository,
        rest.map((commit) => `${commit} ${since}`),
      );
      const at = rest.findIndex((commit) => squashes.has(ids.get(commit) ?? ""));
      found = rest[at] ?? found;
      rest = rest.slice(0, Math.max(at, 0));
    }
    return found && (await hasWorkOf(git, found, tip)) ? found : undefined;
  } catch {
    // Unrelated histories, or changes too large to compare.
    return undefined;
  }
}

/** By commit. Each line is a commit, followed by another if it is to be compared with that and not with its parent. */
async function patchIds(repository: Repository, lines: string[]): Promise<Map<string, string>> {
  const home = baseDirOf(repository);
  const input = `${lines.join("\n")}\n`;
  const patches = await runGit(home, ["diff-tree", "--stdin", "-p", "-U0", "--full-index"], { input });
  if (!patches.ok) throw new Error(patches.stderr);
  const rows = (await pipeGit(home, ["patch-id", "--stable"], [patches.stdout])).map((row) => row.split(" "));
  return new Map(rows.map(([id = "", commit = ""]) => [commit, id]));
}

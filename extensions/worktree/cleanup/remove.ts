import { rmdirSync } from "node:fs";
import { dirname } from "node:path";
import { isUnder } from "../../../lib/fs/path.ts";
import { count } from "../../../lib/text/format.ts";
import type { Position } from "../position.ts";
import { folderOf, quoted, type Repository, readRepository, type Tree } from "../repository.ts";
import { type Hold, holdingsOf, modulesOf } from "./held.ts";

export interface Outcome {
  removed: boolean;
  text: string;
}

/**
 * Removes a worktree that holds no work, and its branch if the pack made that and it is merged. With `ifDone`, one whose
 * commits only another ref holds stays too.
 */
export function remove(position: Position, dir: string, ifDone = false): Promise<Outcome> {
  return position.inTurn(async () => {
    const repository = await readRepository(position);
    const tree = repository.trees.find((each) => each.dir === dir);
    if (!tree) return { removed: true, text: `${dir} is no longer a worktree.` };
    const { holds, merged } = await holdingsOf(position, repository, tree);
    if (holds.length > 0) return { removed: false, text: kept(tree, holds) };
    if (ifDone && !merged) return { removed: false, text: `Kept the worktree ${quoted(tree.name)}: it is not merged.` };

    // Git wants force for any worktree with submodules, whatever they hold.
    const hasModules = modulesOf(tree).length > 0;
    await repository.git("worktree", "remove", ...(hasModules ? ["--force"] : []), tree.dir);
    position.onRemoved?.(tree.dir);
    await tidyFolder(position, repository, tree);
    const dropped = merged && (await dropBranch(repository, tree));
    const branch = dropped ? " and its branch" : `. Its branch ${tree.branch} stays`;
    const gone = tree.missing ? ` Its folder was not at ${tree.dir}, so no file was deleted.` : "";
    return { removed: true, text: `Removed the worktree ${quoted(tree.name)}${branch}.${gone}` };
  });
}

export function kept({ name, dir }: Tree, holds: Hold[]): string {
  return [
    `Kept the worktree ${quoted(name)} (${dir}). It holds:`,
    ...holds.map(({ what, how }) => `- ${what}. ${how}`),
  ].join("\n");
}

/** Other tools' worktrees are left alone, unless their folders are gone. */
export async function prune(position: Position): Promise<string> {
  const repository = await readRepository(position);
  const folder = folderOf(repository, (await position.extension.config.settings())["worktree.dir"]);
  const ours = repository.trees.filter(({ made, missing, dir }) => made || missing || isUnder(folder, dir));
  const lines: string[] = [];
  for (const { dir, name } of ours) {
    if (dir === position.top) lines.push(`Kept the worktree ${quoted(name)}: this conversation is in it.`);
    else
      lines.push(
        await remove(position, dir).then(
          ({ text }) => text,
          (error) => `Kept ${quoted(name)}: ${error.message}`,
        ),
      );
  }
  const foreign = repository.trees.length - ours.length;
  if (foreign > 0)
    lines.push(
      `Left alone: ${count(foreign, "worktree")} made by other means. ${position.command.name} remove <name> takes one.`,
    );
  return lines.join("\n") || "There is no worktree to prune.";
}

async function dropBranch({ git }: Repository, { made, branch, head }: Tree): Promise<boolean> {
  if (!made?.madeBranch || branch !== made.name) return false;
  // Not if it has moved since it was found to be merged.
  if ((await git("show-ref", "--verify", "--hash", `refs/heads/${branch}`).catch(() => "")) !== head) return false;
  return git("branch", "-D", "--", branch).then(
    () => true,
    () => false,
  );
}

async function tidyFolder({ extension }: Position, repository: Repository, { dir }: Tree): Promise<void> {
  if (dirname(dir) !== folderOf(repository, (await extension.config.settings())["worktree.dir"])) return;
  try {
    rmdirSync(dirname(dir));
  } catch {
    // It holds other worktrees.
  }
}

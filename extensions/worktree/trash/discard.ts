import { existsSync } from "node:fs";
import { join } from "node:path";
import { formatSize } from "@earendil-works/pi-coding-agent";
import { isUnder } from "../../../lib/fs/path.ts";
import { Problem } from "../../../lib/input/problem.ts";
import { count, dateAndTime, joinPresent, messageOf, sanitizeLine } from "../../../lib/text/format.ts";
import { checkRemoval, renamedTo } from "../cleanup/blockers.ts";
import { ownBranch } from "../cleanup/remove.ts";
import { LISTED } from "../finish/file-changes.ts";
import { othersIn } from "../linked.ts";
import type { Position } from "../position.ts";
import { quoted, type Repository, readRepository, some, type Tree, targetOf, typed } from "../repository.ts";
import { bytesOf, copyItems, type Item, listItems } from "./files.ts";
import { packObjects } from "./objects.ts";
import { notKept, type Survey, survey } from "./survey.ts";
import { takeAway } from "./take-away.ts";
import { DAYS, expiryOf, Trash } from "./trash.ts";

interface Contents {
  /** The work in it, a line for each kind. */
  held: string[];
  found: Survey;
  files: Item[];
  /** Git's own files for it: HEAD, the index, the reflog, its submodules' repositories. */
  state: Item[];
  bytes: number;
}

/** Shows what would go, and returns whether the person said yes. */
export async function confirmDiscard(position: Position, repository: Repository, tree: Tree): Promise<boolean> {
  const { extension, command } = position;
  const { name, dir, branch } = tree;
  const { held, found, bytes } = await contentsOf(position, repository, tree);
  const subjects = await subjectsOf(repository, tree);
  const displaced = new Trash(extension).displacedBy({ kind: "worktree", bytes }).map(({ label }) => label);
  // A small terminal shows only the first lines, so they say what can be undone.
  const detail = joinPresent("\n", [
    `${command.name} restore ${typed(name)} brings it back for ${DAYS} days (${formatSize(bytes)}).`,
    displaced.length > 0 && `To make room, what was discarded earlier is deleted for good: ${some(displaced, LISTED)}.`,
    notKept(found),
    branch && `The branch ${branch} ${ownBranch(tree) ? "is deleted" : "stays, with its commits"}.`,
    held.length > 0 ? "It holds:" : "It has no uncommitted changes, and no commit would be lost.",
    ...held.map((what) => `- ${what}`),
    found.output.length > 0 && `- ${count(found.output.length, "ignored file")} in ${some(found.outputRoots)}`,
    subjects.length > 0 && `Its commits: ${some(subjects, LISTED)}`,
    tree.missing ? `Its folder is gone already (${dir}).` : `This removes ${dir}.`,
  ]);
  const reply = await extension.asker.ask({ title: `Discard the worktree ${quoted(name)}?`, detail });
  if (reply.answer === "nobody") throw refusal("that needs your yes, and print mode cannot ask.");
  return reply.answer === "yes";
}

/** Nothing is removed until the trash has all of it. */
export function discardWorktree(position: Position, dir: string): Promise<string> {
  return position.serialize(async () => {
    const repository = await readRepository(position);
    const tree = repository.trees.find((each) => each.dir === dir);
    if (!tree) throw refusal(`${dir} is no longer a worktree.`);
    const { name, admin, head, branch } = tree;
    const { held, files, state, bytes } = await contentsOf(position, repository, tree);
    const trash = new Trash(position.extension);
    const displaced = trash.displacedBy({ kind: "worktree", bytes });
    const upstream = branch && (await repository.git("for-each-ref", "--format=%(upstream)", `refs/heads/${branch}`));
    const summary = sanitizeLine(held.map((what) => what.replace(/: .*/s, "")).join(", ") || "no work of its own", 300);
    const entry = await trash
      .add(async (folder) => {
        await packObjects(repository, tree, join(folder, "objects"));
        await copyItems(admin, join(folder, "admin"), state);
        await copyItems(dir, join(folder, "files"), files);
        const [late] = othersIn(tree);
        if (late) throw new Error(`${late} has come to work in it`);
        const size = bytes + bytesOf(await listItems(join(folder, "objects")));
        const place = { name, dir, admin, head, branch, upstream, ownsBranch: ownBranch(tree) !== undefined };
        return { kind: "worktree", at: Date.now(), bytes: size, summary, ...place };
      })
      .catch((error) => {
        throw refusal(`it could not be saved first (${messageOf(error)}).`);
      });
    const dropped = await takeAway(position, repository, entry);
    await trash.settle(entry);
    for (const old of displaced) await trash.delete(old);
    return [
      `Discarded the worktree ${quoted(name)}${dropped ? " and its branch" : branch ? `. Its branch ${branch} stays` : ""}.`,
      `${position.command.name} restore ${typed(name)} brings it back until ${dateAndTime(expiryOf(entry))}.`,
    ].join("\n");
  });
}

function refusal(why: string): Problem {
  return new Problem(409, `Nothing was discarded: ${why}`);
}

function checkFree({ main, trees }: Repository, tree: Tree): void {
  const { name, dir, locked, missing } = tree;
  const [other] = othersIn(tree);
  if (other) throw refusal(`${other} is at work in ${quoted(name)}. Let it finish, or end it.`);
  if (locked) throw refusal(`${quoted(name)} is locked. git worktree unlock ${typed(dir)} lifts that.`);
  if (missing && existsSync(dir)) throw refusal(`${dir} does not lead to this repository. Is this a copy?`);
  const moved = missing && renamedTo(tree);
  if (moved) throw refusal(`its files were moved to ${moved}. git worktree repair ${typed(moved)} mends that.`);
  const inner = [...(main ? [main] : []), ...trees].find((each) => each.dir !== dir && isUnder(dir, each.dir));
  if (inner) throw refusal(`another checkout lies inside it: ${inner.dir}.`);
}

async function contentsOf(position: Position, repository: Repository, tree: Tree): Promise<Contents> {
  checkFree(repository, tree);
  const options = { shown: LISTED, dropsBranch: ownBranch(tree) !== undefined };
  const { blockers, ignored } = await checkRemoval(position, repository, tree, options);
  const found = await survey(tree.dir, [""], ignored, await position.extension.config.settings());
  const files = [...found.work, ...found.output];
  const state = await listItems(tree.admin, [""], ({ raw }) => !/^belay-(?:user|restored)-/.test(raw));
  return { held: blockers.map(({ what }) => what), found, files, state, bytes: bytesOf(files) + bytesOf(state) };
}

async function subjectsOf(repository: Repository, tree: Tree): Promise<string[]> {
  const target = await targetOf(repository, tree);
  if (!target || !tree.head) return [];
  const range = `${target.tip}..${tree.head}`;
  return (await repository.git("log", "--reverse", "--format=%s", "--no-show-signature", range, "--"))
    .split("\n")
    .filter(Boolean);
}

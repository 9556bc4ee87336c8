import { copyFileSync, existsSync, lstatSync, mkdtempSync, rmSync, type Stats, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { configVariables } from "../../lib/git/environment.ts";
import { withGit } from "../../lib/git/run.ts";
import type { Offers } from "../../lib/hub/offers.ts";
import { Problem } from "../../lib/input/problem.ts";
import { count, messageOf, sanitizeLine } from "../../lib/text/format.ts";
import { operationIn, submoduleBlockers } from "./cleanup/blockers.ts";
import { hasWorkOf } from "./cleanup/merged.ts";
import { commitChanges, hasCommitHooks } from "./commit.ts";
import { divergence, fieldsOf, type Git, hostGit, mergeTrees } from "./git.ts";
import { othersIn } from "./linked.ts";
import type { Position } from "./position.ts";
import { quoted, type Repository, readRepository, some, type Tree, targetOf, typed } from "./repository.ts";

const LISTED = 12;

export interface MergeOptions {
  squash: boolean;
  message: string | undefined;
}

/**
 * Merges a worktree's commits and uncommitted changes into its target, if the person says yes. Every commit is built
 * aside first, so up to the last step both sides stay as they were. Returns what happened, or nothing after a no.
 */
export async function mergeWorktree(
  position: Position,
  repository: Repository,
  tree: Tree,
  { squash, message }: MergeOptions,
): Promise<string | undefined> {
  const { offers, asker } = position.extension;
  const { git } = repository;
  const refusal = (why: string): Problem => new Problem(409, `Nothing was merged: ${why}`);
  const { branch } = tree;
  let head = tree.head ?? "";
  let state = "Both sides are as they were.";
  const target = await targetOf(repository, tree);
  const operation = operationIn(tree.admin);
  const [other] = othersIn(tree);
  if (operation) throw refusal(`a ${operation} is under way in ${tree.dir}. Finish or abort it first.`);
  if (other) throw refusal(`${other} is at work in ${quoted(tree.name)}. Let it finish first.`);
  if (!branch || !head) throw refusal(`${quoted(tree.name)} is on no branch. Run git switch -c <branch> there.`);
  if (!target) throw refusal("there is no branch to merge into. Check one out in the main checkout.");
  if (tree.missing && existsSync(tree.dir)) {
    throw refusal(
      `${tree.dir} does not lead to this repository, so its uncommitted work cannot be seen. Is this a copy?`,
    );
  }

  const files = tree.missing ? undefined : await snapshot(offers, repository, tree);
  const uncommitted = files ? await namesBetween(git, head, files) : [];
  const inIndex = async (...filter: string[]): Promise<string[]> =>
    fieldsOf(await git(`--git-dir=${tree.admin}`, "diff-index", "--cached", "--name-only", "-z", ...filter, head));
  const unresolved = await inIndex("--diff-filter=U");
  if (unresolved.length > 0)
    throw refusal(`the conflict in ${some(unresolved)} is not resolved. Mend it, then git add it.`);
  const onlyStaged = files ? (await inIndex()).filter((path) => !uncommitted.includes(path)) : [];
  if (onlyStaged.length > 0) {
    throw refusal(
      `a change to ${some(onlyStaged)} is staged but not in the file. See it with git diff --cached, then unstage it or put it in the file.`,
    );
  }
  const subjects = (await git("log", "--reverse", "--format=%s", "--no-show-signature", `${target.tip}..${head}`, "--"))
    .split("\n")
    .filter(Boolean);
  const title =
    message ??
    (subjects.length === 1 && uncommitted.length === 0 ? subjects[0] : undefined) ??
    (await offers.board?.titleFor(tree.dir).catch(() => undefined)) ??
    titleOf(tree.name);
  const commit = await committer(git);
  let source = files && uncommitted.length > 0 ? await commit(files, [head], title) : head;
  /** Index first: the other way round, a crash in between would leave the reverse of the commit staged. */
  const commitUncommitted = async (): Promise<void> => {
    if (source === head) return;
    await hostGit(tree.dir)("read-tree", "--reset", "-i", source);
    await git("update-ref", "-m", `commit: ${sanitizeLine(title)}`, `refs/heads/${branch}`, source, head);
  };
  if (await hasWorkOf(git, source, target.tip)) {
    // As after a merge that was cut short.
    await position.serialize(commitUncommitted);
    return `${target.name} already has all that can be merged from ${quoted(tree.name)}.`;
  }

  let result = await mergeTrees(git, target.tip, source);
  if (result.conflicts.length > 0) {
    throw refusal(
      `${branch} and ${target.name} conflict in ${some(result.conflicts, LISTED)}. Both are as they were.\nIn the worktree, commit and run git merge ${typed(target.name)}, or ask the agent to. Then merge again.`,
    );
  }
  const changed = await namesBetween(git, target.tip, result.tree);
  const problem = await submoduleProblem(offers, repository, tree, changed);
  if (problem) throw refusal(problem);
  const comments = position.openComments?.(tree.dir) ?? 0;
  const detail = [
    tree.missing && `Its folder is not at ${tree.dir}, so only its commits are merged.`,
    comments > 0 && `Its review has ${count(comments, "open comment")} that the agent has not been sent.`,
    subjects.length > 0 &&
      `${count(subjects.length, "commit")}${squash ? `, squashed as "${title}"` : ""}: ${some(subjects, LISTED)}`,
    uncommitted.length > 0 && `Uncommitted, to be committed as "${sanitizeLine(title)}": ${some(uncommitted, LISTED)}`,
    `${count(changed.length, "file")} will change in ${target.name}: ${some(changed, LISTED)}`,
  ];
  const question = { title: `Merge ${branch} into ${target.name}?`, detail: detail.filter(Boolean).join("\n") };
  const reply = await asker.ask(question);
  if (reply.answer === "nobody") throw refusal("a merge needs your yes, and print mode cannot ask.");
  if (reply.answer !== "yes") return undefined;
  if (source !== head && (await hasCommitHooks(repository, tree))) {
    const made = await commitChanges(position, repository, tree, title, files).catch((error) => {
      throw refusal(messageOf(error));
    });
    const extra = (await namesBetween(git, source, made)).filter((path) => !uncommitted.includes(path));
    result = await mergeTrees(git, target.tip, made);
    [head, source, state] = [made, made, `The worktree's changes are committed, and ${target.name} is as it was.`];
    const surprises = [...new Set([...extra, ...result.conflicts])];
    if (surprises.length > 0) throw refusal(`git's hooks changed ${some(surprises)}. ${state} Merge again.`);
  }

  const isAhead = (await divergence(git, source, target.tip)).behind === 0;
  const body = subjects.length > 1 ? `\n\n${subjects.map((subject) => `* ${subject}`).join("\n")}` : "";
  const unused = uncommitted.length === 0 ? message : undefined;
  const tip = squash
    ? await commit(result.tree, [target.tip], title + body)
    : isAhead && !unused
      ? source
      : await commit(result.tree, [target.tip, source], unused ?? `Merge branch '${branch}' into ${target.name}`);
  await position.serialize(async () => {
    const now = await readRepository(position);
    if (now.trees.find(({ dir }) => dir === tree.dir)?.head !== head) throw refusal(`${branch} has moved meanwhile.`);
    await advance(now, target, tip).catch((error: Error) => {
      throw refusal(`${error.message}\n${state}`);
    });
    await commitUncommitted();
  });
  return `Merged ${branch} into ${target.name}: ${count(changed.length, "file")} changed, now at ${tip.slice(0, 8)}.`;
}

/** Why the merge would leave the target with a submodule link to a commit that it cannot get. */
async function submoduleProblem(
  offers: Offers,
  repository: Repository,
  tree: Tree,
  changed: string[],
): Promise<string | undefined> {
  const kindOf = (path: string): Stats | undefined => {
    const folder = join(tree.dir, path);
    return lstatSync(folder, { throwIfNoEntry: false })?.isDirectory()
      ? lstatSync(join(folder, ".git"), { throwIfNoEntry: false })
      : undefined;
  };
  const links = changed.filter(kindOf);
  const nested = links.filter((path) => kindOf(path)?.isDirectory());
  if (nested.length > 0) {
    return `${some(nested)} is a repository of its own, whose files git would leave out. Delete its .git, or move it out.`;
  }
  const [blocker] = links.length > 0 ? await submoduleBlockers(offers, repository, tree) : [];
  return blocker && `it needs ${blocker.what}. ${blocker.how}`;
}

/** The tree that committing everything would give. The worktree's own index is not touched. */
function snapshot(offers: Offers, { common }: Repository, { dir, admin }: Tree): Promise<string> {
  return withTempFolder((folder) => {
    const index = join(folder, "index");
    copyFileSync(join(admin, "index"), index);
    const { PATH, HOME, XDG_CONFIG_HOME } = process.env;
    return withGit(
      offers,
      dir,
      async (git) => {
        git.env({ PATH, HOME, XDG_CONFIG_HOME, ...configVariables(), GIT_INDEX_FILE: index });
        await git.raw("-c", "core.fsmonitor=false", "add", "--all", "--verbose");
        return (await git.raw("-c", "core.fsmonitor=false", "write-tree")).trim();
      },
      [common, folder],
    );
  });
}

async function committer(git: Git): Promise<(tree: string, parents: string[], message: string) => Promise<string>> {
  const signs = (await git("config", "--type=bool", "--default=false", "--get", "commit.gpgSign")) === "true";
  return (tree, parents, message) =>
    withTempFolder((folder) => {
      // As an argument, a message that starts with a dash may be refused as an unsafe option.
      writeFileSync(join(folder, "message"), `${message}\n`);
      const options = [...(signs ? ["-S"] : []), ...parents.flatMap((parent) => ["-p", parent])];
      return git("commit-tree", ...options, "-F", join(folder, "message"), tree);
    });
}

async function withTempFolder<Result>(work: (folder: string) => Promise<Result>): Promise<Result> {
  const folder = mkdtempSync(join(tmpdir(), "belay-merge-"));
  try {
    return await work(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Where the branch is checked out, git moves its files too, and refuses if that would overwrite any. */
async function advance(repository: Repository, target: { name: string; tip: string }, to: string): Promise<void> {
  const { main, common, trees, git } = repository;
  const checkouts = [...(main ? [{ ...main, admin: common }] : []), ...trees.filter(({ missing }) => !missing)];
  const holder = checkouts.find(({ branch }) => branch === target.name);
  // A rebase detaches HEAD, and writes the branch again when it ends.
  const busy = (holder ? [holder] : checkouts.filter(({ branch }) => !branch)).find(({ admin }) => operationIn(admin));
  if (busy) throw new Error(`a ${operationIn(busy.admin)} is under way in ${busy.dir}.`);
  if (!holder) await git("update-ref", "-m", "merge", `refs/heads/${target.name}`, to, target.tip);
  else if (holder.head !== target.tip) throw new Error(`${target.name} has moved meanwhile.`);
  else {
    const options = ["--quiet", "--ff-only", "--no-squash", "--no-overwrite-ignore", "--no-autostash"];
    await hostGit(holder.dir)("merge", ...options, to).catch((error: Error) => {
      const files = messageOf(error.cause).match(/(?<=^\t).+/gm);
      throw files
        ? new Error(`it would overwrite ${some(files)} in ${holder.dir}. Commit, stash or move that first.`)
        : error;
    });
  }
}

async function namesBetween(git: Git, from: string, to: string): Promise<string[]> {
  return fieldsOf(await git("diff-tree", "-r", "-z", "--name-only", from, to));
}

function titleOf(name: string): string {
  return name.replace(/[-_]+/g, " ").replace(/^./u, (first) => first.toUpperCase());
}

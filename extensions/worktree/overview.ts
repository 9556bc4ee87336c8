import { gitReader } from "../../lib/changes/reader.ts";
import { readStatus } from "../../lib/changes/status.ts";
import { operationIn } from "../../lib/git/refs.ts";
import { count, sanitizeLine } from "../../lib/text/format.ts";
import { mergedInto } from "./cleanup/merged.ts";
import { lastSquashed } from "./cleanup/squashed.ts";
import { divergence } from "./git.ts";
import { othersIn } from "./linked.ts";
import type { Position } from "./position.ts";
import { type Repository, type Requester, readRepository, targetOf } from "./repository.ts";
import type { CheckoutView, Overview } from "./view.ts";

export async function overviewOf(position: Position, requester: Requester): Promise<Overview> {
  const repository = await readRepository(position, requester);
  const { main, common, trees } = repository;
  const basics = async (
    dir: string,
    admin: string,
    branch?: string,
  ): Promise<Omit<CheckoutView, "name" | "isMain" | "others">> => {
    const status = await readStatus(gitReader(position.extension.offers, dir)).catch(() => undefined);
    const operation = operationIn(admin);
    const remarks = operation ? [`${operation} under way`] : [];
    return { dir, branch, remarks, isHere: dir === position.top, changes: status?.changes.length };
  };

  const checkouts: CheckoutView[] = [];
  if (main) {
    checkouts.push({
      ...(await basics(main.dir, common, main.branch)),
      name: "main checkout",
      isMain: true,
      others: [],
    });
  }
  for (const tree of trees) {
    const [view, target] = await Promise.all([basics(tree.dir, tree.admin, tree.branch), targetOf(repository, tree)]);
    if (tree.locked) view.remarks.push("locked");
    if (tree.missing) view.remarks.push("folder is gone");
    checkouts.push({
      ...view,
      name: tree.name,
      isMain: false,
      others: othersIn(tree),
      changes: tree.missing ? undefined : view.changes,
      isMissing: tree.missing,
      against: target && tree.head ? await against(repository, tree.head, target) : undefined,
    });
  }
  return { commands: { worktree: position.command.name, diff: position.diffCommand }, checkouts };
}

async function against(
  repository: Repository,
  head: string,
  target: { name: string; tip: string },
): Promise<CheckoutView["against"]> {
  const { git } = repository;
  const { ahead, behind } = await divergence(git, head, target.tip);
  const merged = ahead > 0 && (await mergedInto(git, head, target));
  const squashed = merged ? head : ahead > 1 && behind > 0 && (await lastSquashed(repository, head, target.tip));
  const left = squashed ? Number(await git("rev-list", "--count", head, "--not", target.tip, squashed, "--")) : ahead;
  return {
    target: target.name,
    ahead: left,
    behind,
    mergedInto: ahead > 0 && left === 0 ? merged || target.name : undefined,
  };
}

/** For the terminal and the model. */
export function describe({ checkouts }: Overview): string {
  const entries = checkouts.map(({ name, dir, branch, against, changes, others, remarks, isHere }) => {
    const facts = [
      branch === name ? undefined : branch ? `on ${branch}` : "detached HEAD",
      against?.mergedInto
        ? `merged into ${against.mergedInto}`
        : against && `${against.ahead} ahead of ${against.target}, ${against.behind} behind`,
      changes === 0 ? "clean" : changes && count(changes, "uncommitted file"),
      ...remarks,
      others.length > 0 && `in use by ${others.join(", ")}`,
    ];
    const line = sanitizeLine([`${name}${isHere ? " (here)" : ""}`, ...facts.filter(Boolean)].join(" · "));
    return `${line}\n  ${sanitizeLine(dir)}`;
  });
  return entries.join("\n") + (checkouts.every(({ isMain }) => isMain) ? "\nThere is no worktree." : "");
}

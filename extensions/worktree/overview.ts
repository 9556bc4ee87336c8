import { gitReader } from "../../lib/changes/reader.ts";
import { readStatus } from "../../lib/changes/status.ts";
import { count, sanitizeLine } from "../../lib/text/format.ts";
import { operationIn } from "./cleanup/blockers.ts";
import { divergence } from "./git.ts";
import { othersIn } from "./linked.ts";
import type { Position } from "./position.ts";
import { type Requester, readRepository, targetOf } from "./repository.ts";
import type { CheckoutView, Overview } from "./view.ts";

export async function overviewOf(position: Position, requester: Requester): Promise<Overview> {
  const repository = await readRepository(position, requester);
  const { main, common, trees, git } = repository;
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
      against:
        target && tree.head ? { target: target.name, ...(await divergence(git, tree.head, target.tip)) } : undefined,
    });
  }
  return { commands: { worktree: position.command.name, diff: position.diffCommand }, checkouts };
}

/** For the terminal and the model. */
export function describe({ checkouts }: Overview): string {
  const entries = checkouts.map(({ name, dir, branch, against, changes, others, remarks, isHere }) => {
    const facts = [
      branch === name ? undefined : branch ? `on ${branch}` : "detached HEAD",
      against && `${against.ahead} ahead of ${against.target}, ${against.behind} behind`,
      changes === 0 ? "clean" : changes && count(changes, "uncommitted file"),
      ...remarks,
      others.length > 0 && `in use by ${others.join(", ")}`,
    ];
    const line = sanitizeLine([`${name}${isHere ? " (here)" : ""}`, ...facts.filter(Boolean)].join(" · "));
    return `${line}\n  ${sanitizeLine(dir)}`;
  });
  return entries.join("\n") + (checkouts.every(({ isMain }) => isMain) ? "\nThere is no worktree." : "");
}

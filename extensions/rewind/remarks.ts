import { findCheckout } from "../../lib/git/checkout.ts";
import { branchIn, operationIn } from "../../lib/git/refs.ts";
import { count, firstOf, sanitizeLine } from "../../lib/text/format.ts";
import type { HeadMove } from "./commits.ts";
import { showPath } from "./gaps.ts";
import type { NamedStep } from "./history.ts";
import { type Plan, shownRows } from "./plan.ts";

const MAX_COMMITS = 10;

/** What a rewind of `steps` does not take back. It is said before the yes, and again after. */
export function remarksOn(plan: Plan, steps: NamedStep[], root: string, hasExpired: boolean): string[] {
  const here = steps.filter((step) => step.root === root);
  const elsewhere = [...new Set(steps.flatMap((step) => (step.root === root ? [] : sanitizeLine(step.root))))];
  const outside = [...new Set(here.flatMap((step) => step.outside.map((path) => sanitizeLine(path))))];
  const byCheckout = Map.groupBy(
    here.flatMap(({ moves }) => moves),
    ({ checkout }) => checkout,
  );
  return [
    hasExpired && "Some checkpoints of these turns have expired, so not all of their changes can be taken back.",
    plan.lost.length > 0 && `No checkpoint can bring back ${firstOf(plan.lost, 5)}.`,
    plan.left.length > 0 && `Left in place, for lack of a checkpoint: ${firstOf(plan.left, 5)}.`,
    plan.unseen.length > 0 &&
      `What was added to or removed from ${firstOf(plan.unseen, 5)} stays so, unless it is listed.`,
    outside.length > 0 && `Written outside the workspace, and left so: ${firstOf(outside)}.`,
    elsewhere.length > 0 && `These turns also changed files in ${firstOf(elsewhere)}. Rewind there to take those back.`,
    ...[...byCheckout].map(([checkout, moves]) => describeMoves(checkout, moves)),
    describeSwitch(byCheckout.get("") ?? [], root),
    steps.length > 0 && describeOperation(root),
  ].filter((remark) => remark !== false);
}

/** What the person chose to keep. */
export function remarkOnKept(plan: Plan): string[] {
  const kept = shownRows(plan).flatMap(({ path, now, chosen }) => (chosen ? [] : showPath(path, now)));
  return kept.length > 0 ? [`Kept as ${kept.length > 1 ? "they are" : "it is"}: ${firstOf(kept, 10)}.`] : [];
}

function describeMoves(checkout: string, moves: HeadMove[]): string {
  const lines = moves.slice(-MAX_COMMITS).map(({ to, what }) => `  ${to.slice(0, 8)} ${sanitizeLine(what, 100)}`);
  const earlier = moves.length - lines.length;
  const start = moves[0]?.from ?? "0";
  const canReset =
    checkout === "" &&
    !/^0+$/.test(start) &&
    moves.every(({ what }) => /^(?:commit|reset|merge|cherry-pick|revert)/.test(what));
  return [
    `Git's history stays as it is${checkout && ` in ${showPath(checkout)}`}, with this from these turns:`,
    ...(earlier > 0 ? [`  ${count(earlier, "earlier move")}`] : []),
    ...lines,
    ...(canReset ? [`Before them the branch was at ${start.slice(0, 8)}.`] : []),
  ].join("\n");
}

function describeSwitch(moves: HeadMove[], root: string): string | false {
  const [before] = moves.flatMap(({ what }) => /^checkout: moving from (\S+)/.exec(what)?.[1] ?? []);
  const now = before && branchIn(root);
  if (!now || now === before) return false;
  return sanitizeLine(
    `The checkout stays on ${now}. It was on ${before} before, whose files then show as changes to ${now}.`,
  );
}

function describeOperation(root: string): string | false {
  const gitDir = findCheckout(root)?.git?.dir;
  const operation = gitDir && operationIn(gitDir);
  if (!operation) return false;
  const ending = operation === "bisect" ? "bisect reset" : `${operation.split(" ")[0]} --abort`;
  return `A ${operation} is still under way. \`git ${ending}\` ends it, and is best run before a rewind.`;
}

import { showGap } from "./gaps.ts";
import { KEPT } from "./history.ts";
import { merge } from "./merge.ts";
import { findRenames, identityOf } from "./renames.ts";
import type { Contents } from "./store/contents.ts";
import type { StepPaths } from "./store/records.ts";
import { ancestorsOf } from "./tree/path.ts";
import type { Tree } from "./tree/tree.ts";
import { type Change, hasSameContent, hidesChanges, isSame, type Version } from "./tree/version.ts";

/** One change to make, for a path that is expected to be as `before` has it. */
export interface Move extends Change {
  /** The steps whose change to this path it takes back, and those whose change it makes again. */
  takesBack: string[];
  putsBack: string[];
}

export interface Choice {
  /** `all` is where the moves lead, `merged` keeps what others did, and `part` stops short of what others did. */
  kind: "all" | "merged" | "part";
  version: Version | undefined;
}

export interface Row {
  path: string;
  now: Version | undefined;
  choices: Choice[];
  /** Absent while the file is to stay as it is. */
  chosen: Choice | undefined;
  /** Someone else has changed it too. */
  isConflict: boolean;
  doubt: string | undefined;
  /** A folder that comes and goes with its files, and is not shown. */
  isImplied: boolean;
  /** Where it was moved to, and is to be moved back from. */
  from?: string;
}

/** What a rewind would do. The person changes its rows' choices. */
export interface Plan {
  rows: Row[];
  /** What cannot be brought back, and what the agent made that cannot be kept for a redo and so stays. */
  lost: string[];
  left: string[];
  /** Folders with changes that no checkpoint shows. */
  unseen: string[];
  moves: Move[];
}

/** `moves` are in the order in which they are to be made. */
export async function makePlan(moves: Move[], tree: Tree, contents: Contents): Promise<Plan> {
  const plan: Plan = { rows: [], lost: [], left: [], unseen: [], moves };
  const byPath = Map.groupBy(moves, ({ path }) => path);
  const paths = [...byPath.keys()].sort();
  const ends = paths.map((path) => ({ path, before: tree.versions.get(path), after: byPath.get(path)?.at(-1)?.after }));
  const renames = findRenames(ends, tree);
  const sources = new Set(renames.values());
  const movedAbout = new Set(ends.flatMap(({ path, after }) => (after && renames.has(path) ? identityOf(after) : [])));
  for (const path of paths) {
    const all = byPath.get(path) ?? [];
    // Beside a change that is surely the agent's, a doubtful one counts as someone else's.
    const own = all.some(({ doubt }) => !doubt) ? all.filter(({ doubt }) => !doubt) : all;
    const now = tree.versions.get(path);
    const [expected, target] = [own[0]?.before, own.at(-1)?.after];
    if (sources.has(path) || ancestorsOf(path).some((folder) => sources.has(folder))) continue;
    const from = renames.get(path);
    const moved = from === undefined ? undefined : tree.versions.get(from);
    if (moved) {
      // With its gap, so that a redo moves it too.
      const choice: Choice = { kind: "all", version: { ...moved, gap: moved.gap ?? target?.gap } };
      const doubt = own.at(-1)?.doubt;
      const chosen = doubt ? undefined : choice;
      plan.rows.push({ path, now, choices: [choice], chosen, isConflict: false, doubt, isImplied: false, from });
      if (target?.gap && !hasSameContent(moved, target)) plan.lost.push(`the earlier ${showGap(path, target)}`);
      continue;
    }
    if (ancestorsOf(path).some((folder) => renames.has(folder))) continue;
    if (now?.gap && own.some(({ doubt, before, after }) => !doubt && hidesChanges(after, before)))
      plan.unseen.push(showGap(path, now));
    if (isSame(now, target)) continue;
    if (target?.gap && !(now && hasSameContent(now, target))) {
      if (!isSame(expected, target) && !movedAbout.has(identityOf(target))) plan.lost.push(showGap(path, target));
    } else if (now?.gap && !(target && hasSameContent(now, target))) plan.left.push(showGap(path, now));
    else {
      const choices = await choicesFor(own, now, tree, contents);
      const isConflict = choices.isConflict;
      const doubt = own[0]?.doubt;
      const chosen = doubt ? undefined : choices.list.find(({ kind }) => kind === (isConflict ? "part" : "all"));
      if (choices.list.length > 0)
        plan.rows.push({ path, now, choices: choices.list, chosen, isConflict, doubt, isImplied: false });
    }
  }
  const parents = new Set(byPath.keys().flatMap(ancestorsOf));
  for (const row of plan.rows) {
    const kinds = [row.now?.kind, row.choices.at(-1)?.version?.kind];
    row.isImplied = !row.from && parents.has(row.path) && kinds.includes("folder") && kinds.includes(undefined);
  }
  return plan;
}

async function choicesFor(
  moves: Move[],
  now: Version | undefined,
  tree: Tree,
  contents: Contents,
): Promise<{ list: Choice[]; isConflict: boolean }> {
  const all: Choice = { kind: "all", version: moves.at(-1)?.after };
  let current = now;
  let part: Choice | undefined;
  let canMerge = true;
  for (const { before, after } of moves) {
    if (isSame(current, before)) current = after;
    else if (!isSame(current, after)) {
      part ??= { kind: "part", version: current };
      current = await merge({ from: before, to: after, current }, tree, contents);
      canMerge = current !== undefined;
      if (!canMerge) break;
    }
  }
  if (!part) return { list: [all], isConflict: false };
  // The agent left it as it found it, so whatever differs now is someone else's alone.
  if (isSame(moves[0]?.before, all.version) && isUnbroken(moves)) return { list: [], isConflict: false };
  const list = [part, ...(canMerge ? [{ kind: "merged" as const, version: current }] : [])];
  return {
    list: [
      ...list.filter(({ version }) => !version?.gap && !isSame(version, now) && !isSame(version, all.version)),
      all,
    ],
    isConflict: true,
  };
}

function isUnbroken(moves: Move[]): boolean {
  return moves.every(({ before }, at) => at === 0 || isSame(before, moves[at - 1]?.after));
}

export function shownRows({ rows }: Plan): Row[] {
  return rows.filter(({ isImplied }) => !isImplied);
}

/** The changes that the person has chosen, with the folders that they need or empty. */
export function chosenChanges(plan: Plan): Change[] {
  const shown = shownRows(plan);
  const [needed, kept] = [true, false].map(
    (isChosen) =>
      new Set(
        shown
          .filter(({ chosen }) => !!chosen === isChosen)
          .flatMap(({ path, from = path }) => [...ancestorsOf(path), ...ancestorsOf(from)]),
      ),
  );
  return plan.rows.flatMap(({ path, now, chosen, choices, isImplied, from }): Change | Change[] => {
    if (from && chosen)
      return [
        { path: from, before: chosen.version },
        { path, after: chosen.version, from },
      ];
    const follows = needed?.has(path) || (chosen && !kept?.has(path));
    const choice = isImplied ? (follows ? choices.at(-1) : undefined) : chosen;
    return choice ? { path, before: now, after: choice.version } : [];
  });
}

/** The steps' paths that the rewind deals with, and those that the person keeps. */
export function settledPaths(plan: Plan): Record<"takesBack" | "putsBack" | "keeps", StepPaths> {
  const kept = shownRows(plan).filter(({ chosen }) => !chosen);
  const stays = new Set(kept.map(({ path }) => path));
  const staysWhole = new Set(kept.flatMap(({ path, from }) => (from ? [path, from] : [])));
  const settled = { takesBack: {}, putsBack: {}, keeps: {} };
  const add = (paths: StepPaths, steps: string[], path: string): void => {
    for (const step of steps) {
      paths[step] ??= [];
      paths[step].push(path);
    }
  };
  for (const { path, takesBack, putsBack, doubt } of plan.moves) {
    const isKept = stays.has(path) || [path, ...ancestorsOf(path)].some((each) => staysWhole.has(each));
    if (isKept && doubt !== KEPT) add(settled.keeps, takesBack, path);
    if (isKept) continue;
    add(settled.takesBack, takesBack, path);
    add(settled.putsBack, putsBack, path);
  }
  return settled;
}

import { count, firstOf, joinPresent } from "../../lib/text/format.ts";
import { showPath } from "./gaps.ts";
import type { Rewind } from "./store/records.ts";
import { ancestorsOf } from "./tree/path.ts";
import { type Change, hasSameContent } from "./tree/version.ts";

const MAX_NAMED_TO_MODEL = 40;

export interface Outcome {
  /** With only the changes that were made. */
  rewind: Omit<Rewind, "isDone">;
  failures: Map<string, string>;
  /** What stays as it was, in sentences for the person and the model alike. */
  remarks: string[];
}

export function verbOf({ before, after, from }: Change): "restore" | "remove" | "revert" | "set mode" | "move" {
  if (from) return "move";
  if (!before || !after) return after ? "restore" : "remove";
  return hasSameContent(before, after) ? "set mode" : "revert";
}

/** Without the folders that come and go with their files. */
export function withoutFolders(changes: Change[]): Change[] {
  const parents = new Set(changes.flatMap(({ path }) => [...ancestorsOf(path)]));
  return changes.filter(
    ({ path, before, after }) => !parents.has(path) || (before && after) || (before ?? after)?.kind !== "folder",
  );
}

function groups(changes: Change[]): [done: string, paths: string[]][] {
  const done = { restore: "restored", remove: "removed", revert: "reverted", "set mode": "reverted", move: "moved" };
  const sources = new Set(changes.map(({ from }) => from));
  const shown = withoutFolders(changes).filter(({ path }) => !sources.has(path));
  const byVerb = Map.groupBy(shown, (change) => done[verbOf(change)]);
  return [...byVerb].map(([verb, each]) => [
    verb,
    each.map(
      ({ path, before, after, from }) =>
        `${from ? `${showPath(from, after)} to ` : ""}${showPath(path, after ?? before)}`,
    ),
  ]);
}

function failed({ failures }: Outcome, most: number): string | false {
  const shown = [...failures].map(([path, why]) => `${showPath(path)} (${why})`);
  return shown.length > 0 && `${count(shown.length, "file")} could NOT be put back: ${firstOf(shown, most)}.`;
}

export function tellPerson(outcome: Outcome): string {
  const { changes, leaf, undoes, isNavigation } = outcome.rewind;
  const files = groups(changes).map(([verb, paths]) => `${count(paths.length, "file")} ${verb}`);
  const what = joinPresent(", ", [
    leaf !== undefined && `the conversation went ${undoes ? "forward" : "back"}`,
    ...files,
  ]);
  const lead = undoes ? "Redone" : isNavigation ? "The files came along" : "Rewound";
  const hint = leaf
    ? "The prompt is in the editor. Clear it, and /rewind redo undoes this."
    : "/rewind redo undoes this.";
  const done = what ? joinPresent(" ", [`${lead}: ${what}.`, !undoes && hint]) : "No file was changed.";
  const again = outcome.failures.size > 0 && !undoes && "To try those again, pick the turn in /rewind.";
  return joinPresent("\n", [failed(outcome, 10), again, done, ...outcome.remarks]);
}

export function tellModel(outcome: Outcome): string {
  const { changes, about, undoes, leaf, isNavigation } = outcome.rewind;
  const lists = groups(changes).map(([verb, paths]) => `Files ${verb}: ${firstOf(paths, MAX_NAMED_TO_MODEL)}.`);
  const rewound = `The user took back the changes to files from ${about}. Do not make them again unless asked.`;
  const followed = "The user moved to this point of the conversation, and the files were made to match it.";
  const left = leaf
    ? "The user went back to this point of the conversation. No file was changed, so what later turns did to them stays."
    : `The user looked at taking back ${about}, and no file was changed.`;
  const changed = isNavigation ? followed : rewound;
  return joinPresent("\n", [
    undoes ? `The user undid their rewind of ${about}.` : lists.length > 0 ? changed : left,
    ...lists,
    failed(outcome, MAX_NAMED_TO_MODEL),
    ...outcome.remarks,
    lists.length > 0 && "Read a file again before you edit it.",
  ]);
}

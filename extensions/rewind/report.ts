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

export function verbOf({ before, after }: Change): "restore" | "remove" | "revert" | "set mode" {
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
  const done = { restore: "restored", remove: "removed", revert: "reverted", "set mode": "reverted" };
  const byVerb = Map.groupBy(withoutFolders(changes), (change) => done[verbOf(change)]);
  return [...byVerb].map(([verb, each]) => [
    verb,
    each.map(({ path, before, after }) => showPath(path, after ?? before)),
  ]);
}

function failed({ failures }: Outcome, most: number): string | false {
  const shown = [...failures].map(([path, why]) => `${showPath(path)} (${why})`);
  return shown.length > 0 && `${count(shown.length, "file")} could NOT be put back: ${firstOf(shown, most)}.`;
}

export function tellPerson(outcome: Outcome): string {
  const { changes, leaf, undoes } = outcome.rewind;
  const files = groups(changes).map(([verb, paths]) => `${count(paths.length, "file")} ${verb}`);
  const what = joinPresent(", ", [
    leaf !== undefined && `the conversation went ${undoes ? "forward" : "back"}`,
    ...files,
  ]);
  const done = what
    ? `${undoes ? "Redone" : "Rewound"}: ${what}.${undoes ? "" : " /rewind redo undoes this."}`
    : "No file was changed.";
  const again = outcome.failures.size > 0 && !undoes && "To try those again, pick the turn in /rewind.";
  return joinPresent("\n", [failed(outcome, 10), again, done, ...outcome.remarks]);
}

export function tellModel(outcome: Outcome): string {
  const { changes, about, undoes } = outcome.rewind;
  const lists = groups(changes).map(([verb, paths]) => `Files ${verb}: ${firstOf(paths, MAX_NAMED_TO_MODEL)}.`);
  const rewound = `The user took back the changes to files from ${about}. Do not make them again unless asked.`;
  const opening = undoes ? `The user undid their rewind of ${about}.` : rewound;
  return joinPresent("\n", [
    lists.length > 0 ? opening : `The user rewound ${about}, but no file was changed.`,
    ...lists,
    failed(outcome, MAX_NAMED_TO_MODEL),
    ...outcome.remarks,
    lists.length > 0 && "Read a file again before you edit it.",
  ]);
}

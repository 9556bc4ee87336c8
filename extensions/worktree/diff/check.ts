import { isAbsolute, relative } from "node:path";
import { Problem } from "../../../lib/input/problem.ts";
import { textOf } from "../../../lib/markdown/html.ts";
import type { CheckBrief } from "../../../lib/review/review.ts";
import { fenced, joinPresent, sanitizeLine } from "../../../lib/text/format.ts";
import type { Listing } from "./changes.ts";
import type { Comparison } from "./comparison.ts";
import type { Post } from "./view.ts";

const MAX_LISTED = 200;
const MAX_PATCH_CHARS = 60_000;

/** The changed lines with their numbers, for changes that git cannot show. */
export async function patchOf(comparison: Comparison, listing: Listing): Promise<string> {
  let patch = "";
  for (const file of listing.files) {
    const { diff } = (await comparison.diff(file, listing).catch(() => undefined)) ?? {};
    const changed = diff?.kind === "text" ? diff.hunks.flat().filter(({ kind }) => kind !== "same") : [];
    const rows = changed.map(({ before, after, html }) => `${after ? `+${after}` : `-${before}`} ${textOf(html)}`);
    patch += `${[JSON.stringify(file.path), ...rows].join("\n")}\n`;
    if (patch.length > MAX_PATCH_CHARS)
      return `${patch.slice(0, MAX_PATCH_CHARS).toWellFormed()}\n(The rest is left out.)`;
  }
  return patch;
}

/** What the reviewing subagent is told of a diff, and where its findings go. */
export function checkBrief(dir: string, { files, commit }: Listing, patch?: string): CheckBrief<Post> {
  if (files.length === 0) throw new Problem(409, "Nothing has changed, so there is nothing to check.");
  const listed = files.slice(0, MAX_LISTED).map(({ path, kind }) => `${JSON.stringify(path)} (${kind})`);
  const inGit = commit
    ? `There, \`git diff ${commit}\` shows them, except for untracked files, which you read whole.`
    : "Nothing is committed yet, so every file is new.";
  const material = joinPresent("\n", [
    `Review the changes in ${dir}. ${patch ? "They are one turn's, and the files may have changed since." : inGit} These files have changed:`,
    ...listed,
    files.length > MAX_LISTED && `and ${files.length - MAX_LISTED} more`,
    patch && `The lines that the turn removed (-) and added (+), with the numbers to give:\n${fenced(patch)}`,
  ]);
  return {
    material,
    fields: `"path": "as listed above", "line": its first line in the file as it is now, "endLine": its last`,
    postsFor: ({ text, path: given, line, endLine }) => {
      const post = { kind: "comment" as const, side: "after" as const, text };
      if (!given) return [post];
      const path = isAbsolute(given) ? relative(dir, given) : given.replace(/^\.\//, "");
      const named = { ...post, text: `\`${sanitizeLine(path, 200)}${line ? `:${line}` : ""}\`: ${text}` };
      const ends = line ? [Math.max(line, endLine ?? line), line] : [];
      return [...ends.map((end) => ({ ...post, path, start: line, end })), { ...named, path }, named];
    },
  };
}

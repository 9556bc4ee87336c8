import { isAbsolute, relative } from "node:path";
import { Problem } from "../../../lib/input/problem.ts";
import type { CheckBrief } from "../../../lib/review/review.ts";
import { joinPresent, sanitizeLine } from "../../../lib/text/format.ts";
import type { Listing } from "./changes.ts";
import type { Post } from "./view.ts";

const MAX_LISTED = 200;

/** What the reviewing subagent is told of a diff, and where its findings go. */
export function checkBrief(dir: string, { files, commit }: Listing): CheckBrief<Post> {
  if (files.length === 0) throw new Problem(409, "Nothing has changed, so there is nothing to check.");
  const listed = files.slice(0, MAX_LISTED).map(({ path, kind }) => `${JSON.stringify(path)} (${kind})`);
  const material = joinPresent("\n", [
    `Review the changes in ${dir}. ${commit ? `There, \`git diff ${commit}\` shows them, except for untracked files, which you read whole.` : "Nothing is committed yet, so every file is new."} These files have changed:`,
    ...listed,
    files.length > MAX_LISTED && `and ${files.length - MAX_LISTED} more`,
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

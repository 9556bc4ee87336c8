import { diffFile } from "../../lib/changes/file-diff.ts";
import type { Highlighter } from "../../lib/changes/highlighter.ts";
import { type GitReader, literal } from "../../lib/changes/reader.ts";
import type { FileDiff } from "../../lib/changes/view.ts";
import { Problem } from "../../lib/input/problem.ts";
import { sanitizeLine } from "../../lib/text/format.ts";
import type { Tree } from "./root.ts";
import type { Commit } from "./view.ts";

const MAX_COMMITS = 200;
const LOG_OPTIONS = ["-z", "--follow", "--relative", "--name-status", "--no-show-signature"];

/** The commits that changed a file, newest first, through its renames. */
export async function historyOf(git: GitReader, path: string): Promise<Commit[]> {
  const format = "--format=%x01%H%x00%an%x00%at%x00%s";
  const { text } = await git.read(["log", format, ...LOG_OPTIONS, `--max-count=${MAX_COMMITS}`, "--", literal(path)]);
  return text
    .split("\x01")
    .slice(1)
    .flatMap((record): Commit[] => {
      const [id = "", author = "", at, subject = "", , first, second] = record.split("\0");
      const names = second ? { path: second, from: first } : { path: first ?? "" };
      // Skips a commit that lists no file, and any text that is not a commit.
      if (!/^[\da-f]+$/.test(id) || !first) return [];
      return [
        { id, author: sanitizeLine(author, 80), at: Number(at) * 1000, subject: sanitizeLine(subject, 300), ...names },
      ];
    });
}

/** What one of the file's commits did to it. */
export async function commitDiff({ git }: Tree, highlighter: Highlighter, path: string, id: string): Promise<FileDiff> {
  const commit = (await historyOf(git, path)).find((each) => each.id === id);
  if (!commit) throw new Problem(404, "That commit is not in this file's history.");
  return diffFile(git, highlighter, { path: commit.path, from: commit.from, against: { commit: id }, whole: true });
}

/** The file against the last commit. */
export async function workingDiff({ git, watcher }: Tree, highlighter: Highlighter, path: string): Promise<FileDiff> {
  const { status } = await watcher.snapshot();
  const change = status?.changes.find((each) => each.path === path);
  if (!change) return { kind: "text", hunks: [], added: 0, removed: 0 };
  const against = status?.head && change.kind !== "untracked" ? { base: status.head } : "new";
  return diffFile(git, highlighter, { path, from: change.from, against, whole: true });
}

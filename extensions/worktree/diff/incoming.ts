import type { GitReader } from "../../../lib/changes/reader.ts";
import { mergeHeads } from "../../../lib/git/refs.ts";
import { fieldsOf } from "../git.ts";
import type { Entry } from "./untracked.ts";

/**
 * Those of `files` that differ from `base` only because a merge is under way: this side has not changed them, and they are as
 * the other side has them.
 */
export async function incomingAmong(git: GitReader, base: string | undefined, files: Entry[]): Promise<Set<Entry>> {
  const incoming = new Set<Entry>();
  // Unlike --name-only, --numstat leaves out a file that was only touched.
  const differing = async (command: string, ...commits: string[]): Promise<string[]> => {
    const { text } = await git.read([command, "-r", "-z", "--numstat", "--no-textconv", ...commits, "--"]);
    return fieldsOf(text).map((field) => field.replace(/^\S+\t\S+\t/, ""));
  };
  for (const theirs of mergeHeads(git.dir).filter((commit) => commit !== base)) {
    const fork = (await git.read(["merge-base", "HEAD", theirs])).text.trim();
    const ours = [base, fork].flatMap((since) => (since ? differing("diff-tree", since, "HEAD") : []));
    const own = new Set((await Promise.all([...ours, differing("diff-index", theirs)])).flat());
    for (const file of files) {
      const isOpen = file.kind === "conflicted" || file.isUntracked;
      if (!isOpen && !own.has(file.path) && !own.has(file.from ?? "")) incoming.add(file);
    }
  }
  return incoming;
}

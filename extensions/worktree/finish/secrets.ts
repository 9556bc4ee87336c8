import { join } from "node:path";
import type { Offers } from "../../../lib/hub/offers.ts";
import { joinPresent } from "../../../lib/text/format.ts";
import { fileHoldsSecret, isSecretFile } from "../../../lib/text/secrets.ts";
import { fieldsOf } from "../git.ts";
import { type Repository, some, type Tree } from "../repository.ts";
import { LISTED } from "./file-changes.ts";
import { baseDirOf, runGit } from "./run.ts";

const EACH_COMMIT = ["log", "--format=", "--no-show-signature", "--no-renames", "--diff-filter=d"];
const ADDED_LINES = [
  "-p",
  "-U0",
  "--no-color",
  "--no-ext-diff",
  "--no-textconv",
  "--submodule=short",
  "--dst-prefix=b/",
];

/** A warning if the commits in `range` seem to hold secrets. One that a later commit took out is still pushed. */
export async function secretsWarning(
  offers: Offers,
  repository: Repository,
  tree: Tree,
  range: string[],
  known: string[],
): Promise<string> {
  const isHidden = await offers.guard?.hidden();
  const paths = fieldsOf(await repository.git(...EACH_COMMIT, "-z", "--name-only", ...range, "--"));
  const found = new Set(paths.filter((path) => isSecretFile(path) || isHidden?.(join(tree.dir, path))));
  const log = await runGit(baseDirOf(repository), [
    "-c",
    "core.quotePath=false",
    ...EACH_COMMIT,
    ...ADDED_LINES,
    ...range,
    "--",
  ]);
  for (const patch of log.stdout.split(/^diff --git .*\n/m)) {
    const [header = "", ...added] = patch.split("\n").filter((line) => line.startsWith("+"));
    const path = header.replace(/^\+\+\+ "?b\/|"?\t?$/g, "");
    if (fileHoldsSecret(path, added.map((line) => line.slice(1)).join("\n"), known)) found.add(path);
  }
  return joinPresent("\n", [
    found.size > 0 && `Warning: these may hold secrets, and would be pushed: ${some([...found], LISTED)}`,
    !log.ok && "Warning: not all of the commits could be searched for secrets.",
  ]);
}

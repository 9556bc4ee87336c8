import { realpathSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { entriesIn } from "../fs/folder.ts";
import type { GlobCheck } from "./options.ts";
import { cite, type Directories } from "./script.ts";

/**
 * A glob becomes an option only through a name that starts with a dash, in the directory where the command runs.
 * So one listing settles it, however deep the glob goes.
 */
export function globCheck(directories: Directories, cwd: string): GlobCheck {
  let dashed: string[] | undefined;
  return (word) => {
    if (!/^[-*?[]/.test(word.value)) return undefined;
    dashed ??= dashedNames(directories, cwd);
    const advice = "Quote it, or start it with ./ instead.";
    if (!dashed) return `${cite(word.text)} could match a file named like an option in that directory. ${advice}`;
    const name = dashed.find((each) => mayMatch(word.value, each));
    return name && `${cite(word.text)} could match the file ${cite(name)}, which would act as an option. ${advice}`;
  };
}

function dashedNames(directories: Directories, cwd: string): string[] | undefined {
  if (!directories) return undefined;
  try {
    // After a symlink, `cd ..` has a logical and a physical meaning, and bash uses both.
    const places = directories.flatMap((directory) => [
      resolve(cwd, directory),
      resolve(realpathSync(cwd), directory),
      isAbsolute(directory) ? directory : `${cwd}/${directory}`,
    ]);
    return [...new Set(places)].flatMap(entriesIn).filter((name) => name.startsWith("-"));
  } catch {
    return undefined;
  }
}

/** Compares only the fixed start and end of the glob's first segment, so it may match too much, never too little. */
function mayMatch(glob: string, name: string): boolean {
  const [segment = ""] = glob.split("/");
  const fixed = segment.split(/[*?[\]]/);
  return name.startsWith(fixed[0] ?? "") && name.endsWith(fixed.at(-1) ?? "");
}

import { dirname } from "node:path";
import { hasEntry } from "../../../../lib/fs/letter-case.ts";

/** A package manager's install runs the project's `prepare` script. Yarn installs when it is given nothing to do. */
const INSTALLS =
  /\b(?:npm|pnpm|yarn|bun)\b.*\s(?:i|install|ci|add|prepare)\b|\byarn *(?:$|[;&|)]|\s-)|\bhusky\b(?!\/)/m;

/** Those of the protected `paths` that `source` gets no lock on. What it changes there is checked afterwards. */
export function checkedInstead(paths: string[], source: string): string[] {
  const installs = INSTALLS.test(source);
  return paths.filter(
    (path) =>
      // Husky writes its hooks after the person's yes, and by then the profile is fixed.
      (installs && /\/\.husky(?:\/|$)/.test(path)) ||
      // A lock would have to forbid the folder as well, and with it `git init` or a template's `.vscode`.
      !hasEntry(dirname(path)),
  );
}

import { readLoosely } from "../../../lib/fs/text-file.ts";
import type { Action } from "../../../lib/policy/action.ts";
import type { Rule } from "../../../lib/policy/rule.ts";
import { stringsIn } from "./strings.ts";

const MAX_FILE_BYTES = 4 * 1024 * 1024;
/**
 * No other text has this form, so it is recognised without knowing the secret: after a resume, in a subagent's task
 * or in a plan. In a `sed` script its brackets are escaped.
 */
const PLACEHOLDER = /\[belay-secret:([\w.]+)\\?\]/g;

export const NOTE =
  "\n[Guard] Each [belay-secret:…] stands for a secret that is hidden from you. Files and programs still have the real value. Never write a placeholder anywhere.";

export function placeholderFor(name: string): string {
  return `[belay-secret:${name}]`;
}

/** The variables whose placeholders stand in `text`. */
export function placeholdersIn(text: string): string[] {
  return [...text.matchAll(PLACEHOLDER)].map(([, name = ""]) => name);
}

/** A placeholder that is written back would take the place of the secret, which may have no other copy. */
export const refusePlaceholders: Rule = (action) => {
  const mayWrite =
    action.kind === "write" || action.kind === "run" || (action.kind === "foreign" && !action.readOnlyHint);
  if (!mayWrite) return undefined;
  const name = stringsIn(action.input)
    .flatMap(placeholdersIn)
    .find((each) => !isInTarget(action, each));
  if (!name) return undefined;
  return {
    kind: "deny",
    reason: `${placeholderFor(name)} only stands for a secret, and the file or program would get that text in its place. Edit other lines without quoting this one, append with >>, or have the program read ${name} from its environment or its .env. To change the secret itself, ask the user.`,
  };
};

/** A file that has that very text, such as a page about placeholders, stays editable. */
function isInTarget(action: Action, name: string): boolean {
  if (action.kind !== "write") return false;
  try {
    return action.paths.some((path) => readLoosely(path, MAX_FILE_BYTES).includes(placeholderFor(name)));
  } catch {
    return false;
  }
}

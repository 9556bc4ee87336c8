import { sanitizeLine } from "../text/format.ts";

/** One argument, after brace expansion and quote removal. */
export interface ShellWord {
  /**
   * `literal`: the program gets exactly `value`.
   * `glob`: it gets `value`, or the paths that match it.
   * `unknown`: it gets one argument that starts with `value`.
   * `split`: it gets any number of arguments, the first of which starts with `value`.
   */
  kind: "literal" | "glob" | "unknown" | "split";
  value: string;
  /** As written. */
  text: string;
  /** Where it is written. Absent after brace expansion, where several words come from one place. */
  span?: { start: number; end: number };
}

/**
 * Every directory that the shell may be in: a `cd` can fail, so there may be several. Each is absolute or relative
 * to where the script starts, with `..` left in place. Undefined when only running the script would tell.
 */
export type Directories = readonly string[] | undefined;

export interface ShellCommand {
  /** Absent in a bare assignment. */
  name: ShellWord | undefined;
  args: ShellWord[];
  assignments: { name: string; value: ShellWord }[];
  directories: Directories;
}

export interface ShellRedirect {
  /** `duplicate` copies or closes a descriptor, as in `2>&1`. */
  kind: "read" | "write" | "duplicate";
  descriptor: number;
  target: ShellWord;
  text: string;
  directories: Directories;
}

export interface ShellScript {
  source: string;
  /** Including those in substitutions. */
  commands: ShellCommand[];
  redirects: ShellRedirect[];
  /** Whether `&` leaves something running. */
  background: boolean;
  /** Why only running it would tell what it does, and what to write instead. The lists still hold what is visible. */
  unclear: string | undefined;
  /** Parsing stopped early, at a size limit or an error, so the lists are incomplete. */
  incomplete: boolean;
}

export function literalWord(value: string): ShellWord {
  return { kind: "literal", value, text: value };
}

/** Thrown inside the parser, and reported as `unclear`. */
export class Unclear extends Error {}

/** Quotes a part of a command for a refusal message. */
export function cite(text: string): string {
  return `\`${sanitizeLine(text, 60)}\``;
}

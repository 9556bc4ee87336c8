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
  /** Where it is written. Absent when braces made it, since its place is then shared. */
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
  /** Those in substitutions included. */
  commands: ShellCommand[];
  redirects: ShellRedirect[];
  /** Whether `&` leaves something running. */
  background: boolean;
  /** Why only running it would tell what it does, and what to write instead. The lists then hold what is written. */
  unclear: string | undefined;
  /** It is past a limit, so the lists are incomplete. */
  cutShort: boolean;
}

/** Thrown inside the parser, and reported as `unclear`. */
export class Unclear extends Error {}

/** A part of a command, fit to be named in a reason. */
export function cite(text: string): string {
  return `\`${sanitizeLine(text, 60)}\``;
}

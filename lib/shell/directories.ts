import { isAbsolute } from "node:path";
import type { Directories, ShellCommand } from "./script.ts";

/** Where the shell may be after a command, by its exit status. `&&` follows one and `||` the other. */
export interface Outcome {
  passed: Directories;
  failed: Directories;
}

const MAX_DIRECTORIES = 32;
// Builtins that can move the shell, in ways that are not followed here.
const MOVERS = ["pushd", "popd", "eval", "source", ".", "builtin", "command"];

export function staying(directories: Directories): Outcome {
  return { passed: directories, failed: directories };
}

export function either(one: Directories, other: Directories): Directories {
  if (!one || !other) return undefined;
  const all = [...new Set([...one, ...other])];
  return all.length > MAX_DIRECTORIES ? undefined : all;
}

export function outcomeOf({ name, args, directories }: ShellCommand): Outcome {
  if (name && (name.kind !== "literal" || MOVERS.includes(name.value))) return staying(undefined);
  if (name?.value !== "cd") return staying(directories);
  const [target, ...extra] = args[0]?.value === "--" ? args.slice(1) : args;
  const plain = target?.kind === "literal" && extra.length === 0 && /^[^-]/.test(target.value);
  return { passed: plain ? enter(directories, target.value) : undefined, failed: directories };
}

function enter(directories: Directories, target: string): Directories {
  if (isAbsolute(target)) return [target];
  if (process.env.CDPATH && !/^\.\.?(?:\/|$)/.test(target)) return undefined;
  return directories?.map((directory) => (directory === "." ? target : `${directory}/${target}`));
}

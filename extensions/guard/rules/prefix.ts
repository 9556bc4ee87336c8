import { basename } from "node:path";
import { hasOption, mayExpandTo, operandStarts } from "../../../lib/shell/arguments.ts";
import type { Invocation } from "../../../lib/shell/invocations.ts";
import { parseShell } from "../../../lib/shell/parse.ts";
import type { ShellCommand, ShellWord } from "../../../lib/shell/script.ts";

/** The words of a list's entry. `git push *` and `git push:*`, as other tools write it, mean `git push`. */
function wordsOf(entry: string): string[] {
  const { commands, unclear } = parseShell(entry.replace(/[ :]\*$/, ""));
  const [command, ...more] = commands;
  return command?.name && !unclear && more.length === 0
    ? [command.name, ...command.args].map(({ value }) => value)
    : [];
}

/**
 * Whether an entry of `guard.deny` or `guard.ask` covers an invocation. It matches loosely: options count wherever they
 * stand, and other options may come between the words. "maybe" means that it depends on what a variable holds.
 */
export function restricts(entry: string, { program, args }: Invocation): "yes" | "maybe" | undefined {
  const [name, ...words] = wordsOf(entry);
  if (!name || (program !== undefined && program !== basename(name))) return undefined;
  const options = words.filter((word) => word.startsWith("-"));
  const operands = words.filter((word) => !word.startsWith("-"));
  const fits = (expanding: boolean): boolean =>
    options.every((option) => hasOption(args, option) || (expanding && args.some((arg) => mayExpandTo(arg, option)))) &&
    startsWith(args, operands, expanding);
  if (program !== undefined && fits(false)) return "yes";
  return fits(true) ? "maybe" : undefined;
}

/** Whether an entry of `guard.allow` covers a command. It matches strictly: the same first words, written out. */
export function permits(entry: string, { name, args, assignments }: ShellCommand): boolean {
  const words = wordsOf(entry);
  const actual = [name, ...args];
  const isSame = (word: string, index: number): boolean =>
    actual[index]?.kind === "literal" && actual[index].value === word;
  return words.length > 0 && assignments.length === 0 && words.every(isSame);
}

function startsWith(args: ShellWord[], [first, ...rest]: string[], expanding: boolean): boolean {
  if (first === undefined) return true;
  return operandStarts(args).some((start) => {
    const arg = args[start];
    if (!arg) return false;
    if (expanding && arg.kind === "split" && mayExpandTo(arg, first)) return true;
    const isSame = (arg.kind === "literal" || arg.kind === "glob") && arg.value === first;
    return (isSame || (expanding && mayExpandTo(arg, first))) && startsWith(args.slice(start + 1), rest, expanding);
  });
}

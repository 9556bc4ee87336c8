// Estimates for programs whose options are not known. options.ts has the exact parser, for those that are.
import type { ShellWord } from "./script.ts";

export function operandsOf(args: ShellWord[]): ShellWord[] {
  return args.filter(({ value }) => !value.startsWith("-"));
}

/** The indexes at which the first operand may be, since any option may take the next word as its value. */
export function operandStarts(args: ShellWord[]): number[] {
  const starts: number[] = [];
  for (const [index, { value }] of args.entries()) {
    if (/^[-+]|^\w+=/.test(value)) continue;
    starts.push(index);
    if (!/^-[^=]*$/.test(args[index - 1]?.value ?? "") || args[index - 1]?.value === "--") break;
  }
  return starts;
}

/** Finds `-rf` in `-fr` and in `-r -f`, and `--force` in `--forc`. */
export function hasOption(args: ShellWord[], option: string): boolean {
  const names = args.map(({ value }) => value.split(option.includes("=") ? "\0" : "=")[0] ?? "");
  if (option.startsWith("--")) return names.some((word) => word.length > 3 && option.startsWith(word));
  const letters = names.filter((word) => /^-\w+$/.test(word)).join("");
  return names.includes(option) || [...option].every((letter) => letters.includes(letter));
}

/** Whether a variable, substitution or glob could turn out to be `word`. */
export function mayExpandTo({ kind, value }: ShellWord, word: string): boolean {
  return kind !== "literal" && word.startsWith(kind === "glob" ? value.replace(/[*?[].*/s, "") : value);
}

export function isRecursive(args: ShellWord[]): boolean {
  return ["-r", "-R", "--recursive"].some((option) => hasOption(args, option));
}

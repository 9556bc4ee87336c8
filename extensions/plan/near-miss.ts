import { distance } from "fastest-levenshtein";

/** The subcommand that `typed` would be but for its case, closing punctuation or one slip of the fingers. */
export function nearMiss(typed: string, subcommands: readonly string[]): string | undefined {
  const word = typed
    .toLowerCase()
    .replace(/\s+/g, " ")
    .replace(/^-+|[.!?]$/g, "");
  const letters = (text: string): string => [...text].sort().join("");
  return subcommands.find((name) => {
    if (Math.abs(name.length - word.length) > 1) return false;
    // Two letters that changed places count as two edits.
    return distance(word, name) <= (letters(word) === letters(name) ? 2 : 1);
  });
}

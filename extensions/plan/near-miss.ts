import { isTypoOf } from "../../lib/text/typo.ts";

/** The subcommand that `typed` would be but for its case, closing punctuation or one typo. */
export function nearMiss(typed: string, subcommands: readonly string[]): string | undefined {
  const word = typed
    .toLowerCase()
    .replace(/\s+/g, " ")
    .replace(/^-+|[.!?]$/g, "");
  return subcommands.find((name) => isTypoOf(word, name));
}

import { distance } from "fastest-levenshtein";

const LONG_NAME_CHARS = 10;

/** Whether `typed` is `name` but for one edit, or two if the name is long and its first letter is right. */
export function isTypoOf(typed: string, name: string): boolean {
  const letters = (text: string): string => [...text].sort().join("");
  // Two letters that changed places count as two edits.
  const mayHaveTwo = letters(typed) === letters(name) || (name.length >= LONG_NAME_CHARS && typed[0] === name[0]);
  return distance(typed, name) <= (mayHaveTwo ? 2 : 1);
}

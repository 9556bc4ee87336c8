import { distance } from "fastest-levenshtein";

const LONG = 10;

/** Whether `typed` is `name` but for one slip of the fingers, or two in a long name that begins right. */
export function isTypoOf(typed: string, name: string): boolean {
  const letters = (text: string): string => [...text].sort().join("");
  // Two letters that changed places count as two edits.
  const mayHaveTwo = letters(typed) === letters(name) || (name.length >= LONG && typed[0] === name[0]);
  return distance(typed, name) <= (mayHaveTwo ? 2 : 1);
}

export const UNCHANGED = "The suggestion is the same as its lines. Change it, or only comment.";

/** Quoted lines as a suggestion begins: without the sign for a CR at their ends. */
export function editable(quote: string): string {
  return quote.replace(/␍$/gm, "");
}

import { REFUSED } from "../../lib/conversation/outcome.ts";

/** A refusal that only the tool itself can make, worded as the gate words its own. */
export function refusal(reason: string): Error {
  return new Error(REFUSED + reason);
}

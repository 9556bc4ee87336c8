import { Problem } from "../input/problem.ts";
import { quote } from "../shell/quote.ts";
import { sanitizeLine } from "../text/format.ts";

/** Git's refusal of another user's repository, if that is what it `printed`. Which command met it tells the person nothing. */
export function ownershipProblem(printed: string): Problem | undefined {
  const found = /dubious ownership in repository at '(.*)'/.exec(printed)?.[1];
  if (!found) return undefined;
  const dir = sanitizeLine(found);
  return new Problem(
    409,
    `Another user owns ${dir}, so git refuses it ("dubious ownership"). If you trust it, run git config --global --add safe.directory ${quote(dir)}`,
  );
}

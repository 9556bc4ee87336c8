import { dirname, join } from "node:path";
import { hasTrustRequiringProjectResources } from "@earendil-works/pi-coding-agent";
import { globSync } from "tinyglobby";
import { whyNot } from "../../lib/ask/question.ts";
import { Problem } from "../../lib/input/problem.ts";
import { digestOf } from "./cleanup/ignored.ts";
import { inheritedTrust, type Position } from "./position.ts";
import { type Requester, some } from "./repository.ts";

/** Where Pi installs a project's packages, by what its settings say. */
const INSTALLED = [".pi/npm/**", ".pi/git/**"];

/** Pi's project files in `cwd` that differ from the conversation's own. All count if Pi never decided to trust those. */
export async function differingProjectFiles(
  { isTrustDecided, subfolder, extension }: Position,
  cwd: string,
): Promise<string[]> {
  if (!hasTrustRequiringProjectResources(cwd)) return [];
  const patterns = [".pi", ".agents/skills"];
  for (let up = "..", rest = subfolder; rest !== "" && rest !== "."; up += "/..", rest = dirname(rest)) {
    patterns.push(`${up}/.agents/skills`);
  }
  const found: string[] = [];
  for (const path of globSync(patterns, { cwd, dot: true, ignore: INSTALLED })) {
    const [there, here] = await Promise.all(
      [cwd, extension.session.ctx.cwd].map((dir) => digestOf(join(dir, path)).catch(() => dir)),
    );
    if (there !== here || !isTrustDecided) found.push(path);
  }
  return found;
}

/**
 * Pi asks about each new folder whether to trust it. With the same configuration the answer here holds there too.
 * Otherwise Pi decides, and since it may trust a whole parent folder, a move of the model's needs a yes first.
 */
export async function inheritTrust(position: Position, cwd: string, requester: Requester): Promise<void> {
  const { isTrustDecided } = position;
  const { session, asker } = position.extension;
  const differing = await differingProjectFiles(position, cwd);
  const inherits = isTrustDecided && differing.length === 0;
  inheritedTrust.value = inherits ? { cwd, trusted: session.ctx.isProjectTrusted() ? "yes" : "no" } : undefined;
  if (differing.length === 0 || requester === "person") return;
  const question = {
    title: "The agent wants to move to a checkout with other Pi configuration, which can run code. Go there?",
    detail: `${cwd}\n${some(differing, 12)}`,
  };
  const reply = await asker.ask(question);
  if (reply.answer !== "yes")
    throw new Problem(403, `Refused: ${whyNot(reply, question)} Stay here, and tell the user.`);
}

import { hasTrustRequiringProjectResources } from "@earendil-works/pi-coding-agent";
import { whyNot } from "../../lib/ask/question.ts";
import { Problem } from "../../lib/input/problem.ts";
import { inheritedTrust, type Position } from "./position.ts";
import { type Requester, some } from "./repository.ts";

/** The files that Pi would load in `cwd`, and that the conversation's own folder does not have as they are there. */
export async function unfamiliar(position: Position, cwd: string): Promise<string[]> {
  if (!hasTrustRequiringProjectResources(cwd)) return [];
  return (await import("./project-files.ts")).differing(position, cwd);
}

/**
 * Pi asks about each new folder whether to trust it. With the same configuration the answer here holds there too.
 * Otherwise Pi decides, and since it may trust a whole parent folder, a move of the model's needs a yes first.
 */
export async function settleTrust(position: Position, cwd: string, requester: Requester): Promise<void> {
  const { vetted } = position;
  const { session, asker } = position.extension;
  const differing = await unfamiliar(position, cwd);
  const inherits = vetted && differing.length === 0;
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

import { hasTrustRequiringProjectResources } from "@earendil-works/pi-coding-agent";
import { Problem } from "../../lib/input/problem.ts";
import { type Position, TRUST } from "./position.ts";
import { type Asker, some } from "./repository.ts";

/** The files that Pi would load in `cwd`, and that the conversation's own folder does not have as they are there. */
export async function unfamiliar(position: Position, cwd: string): Promise<string[]> {
  if (!hasTrustRequiringProjectResources(cwd)) return [];
  return (await position.hub.load(() => import("./project-files.ts"))).differing(position, cwd);
}

/**
 * Pi asks about each new folder whether to trust it. With the same configuration the answer here holds there too.
 * Otherwise Pi decides, and since it may trust a whole parent folder, a move of the model's needs a yes first.
 */
export async function settleTrust(position: Position, cwd: string, asker: Asker): Promise<void> {
  const { hub, vetted } = position;
  const differing = await unfamiliar(position, cwd);
  const inherits = vetted && differing.length === 0;
  hub.kept.set(TRUST, inherits ? { cwd, trusted: hub.ctx.isProjectTrusted() ? "yes" : "no" } : undefined);
  if (differing.length === 0 || asker === "person") return;
  const question = {
    title: "The agent wants to move to a checkout with other Pi configuration, which can run code. Go there?",
    detail: `${cwd}\n${some(differing, 12)}`,
  };
  const { ask, whyNot } = await hub.load(() => import("../../lib/ask/ask.ts"));
  const reply = await hub.asking(() => ask(hub, question));
  if (reply.answer !== "yes")
    throw new Problem(403, `Refused: ${whyNot(reply, question)} Stay here, and tell the user.`);
}

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { WORKS_IN, type WorksIn } from "./identity.ts";

/** The hidden message that tells the model where it works. */
export const MOVED = "belay-worktree";

/** For a resumed conversation that cannot go back to its worktree: records that it works here, and tells the model. */
export function stayHere(pi: ExtensionAPI, { sessionManager }: ExtensionContext, content: string): void {
  pi.appendEntry<WorksIn>(WORKS_IN, { session: sessionManager.getSessionId() });
  pi.sendMessage({ customType: MOVED, content, display: false });
}

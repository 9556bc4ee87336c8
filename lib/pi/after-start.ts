import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";

/**
 * Runs `work` once, after every extension has started and before the first prompt. So every rule is in force, and every
 * provider is registered. Returns a function that cancels it.
 */
export function afterStart(pi: ExtensionAPI, work: (ctx: ExtensionContext) => unknown): () => void {
  const cancel = pi.on("resources_discover", async (_event, ctx) => {
    cancel();
    await work(ctx);
  });
  return cancel;
}

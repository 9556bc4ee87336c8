import { swallowedWord } from "../../lib/pi/flag.ts";
import type { PlanMode } from "./mode.ts";

export function startInPlanMode(flag: string, mode: PlanMode): void {
  const { extension } = mode;
  mode.enter();
  const prompt = swallowedWord(flag);
  if (!prompt) return;

  // The first event after every extension has started, and so after every rule is in force.
  const stop = extension.pi.on("resources_discover", async () => {
    stop();
    if ((await extension.offers.worktree?.arrive()) !== false) await extension.prompt(prompt);
  });
}

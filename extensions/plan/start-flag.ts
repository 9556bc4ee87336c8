import { swallowedWord } from "../../lib/pi/flag.ts";
import type { Mode } from "./mode.ts";

export function startInPlanMode(flag: string, mode: Mode): void {
  mode.enter();
  const prompt = swallowedWord(flag);
  if (!prompt) return;

  // The first event after every extension has started, and so after every rule is in force.
  const stop = mode.pi.on("resources_discover", async () => {
    stop();
    if ((await mode.extension.offers.worktree?.arrive()) !== false) await mode.extension.prompt(prompt);
  });
}

import { afterStart } from "../../lib/pi/after-start.ts";
import { swallowedWord } from "../../lib/pi/flag.ts";
import type { PlanMode } from "./mode.ts";

export function startInPlanMode(flag: string, mode: PlanMode): void {
  const { extension } = mode;
  mode.enter();
  const prompt = swallowedWord(flag);
  if (!prompt) return;

  afterStart(extension.pi, async () => {
    if ((await extension.offers.worktree?.arrive()) !== false) await extension.prompt(prompt);
  });
}

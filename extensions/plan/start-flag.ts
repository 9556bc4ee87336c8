import type { Mode } from "./mode.ts";

/** Pi takes the word after an extension's flag as its value and, for a boolean flag, drops it. That word is a prompt. */
function swallowedPrompt(flag: string, argv: readonly string[]): string | undefined {
  const at = argv.indexOf(`--${flag}`);
  const next = at < 0 ? undefined : argv[at + 1];
  return next && !/^[-@]/.test(next) ? next : undefined;
}

export function startInPlanMode(flag: string, mode: Mode): void {
  mode.enter();
  const prompt = swallowedPrompt(flag, process.argv);
  if (!prompt) return;

  // The first event after every extension has started, and so after every rule is in force.
  const stop = mode.pi.on("resources_discover", async () => {
    stop();
    await mode.extension.prompt(prompt);
  });
}

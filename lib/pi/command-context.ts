import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";

type Command = Parameters<ExtensionAPI["registerCommand"]>[1];
type Work = (ctx: ExtensionCommandContext) => Promise<void>;

/**
 * Registers a command, and returns a function that runs work with a command's context, which alone may replace the
 * session. Pi gives that only to a handler, so the command is sent with a one-time key for its argument.
 */
export function registerCommandWithContext(pi: ExtensionAPI, name: string, command: Command): (work: Work) => void {
  const waiting = new Map<string, Work>();
  pi.registerCommand(name, {
    ...command,
    async handler(argument, ctx) {
      const work = waiting.get(argument);
      waiting.delete(argument);
      await (work ? work(ctx) : command.handler(argument, ctx));
    },
  });
  return (work) => {
    const key = crypto.randomUUID();
    waiting.set(key, work);
    // A package that registers the same name later makes Pi number both.
    const ours = pi.getCommands().find(({ description }) => description === command.description);
    pi.sendUserMessage(`/${ours?.name ?? name} ${key}`, { expandPromptTemplates: true });
  };
}

import type { BeforeAgentStartEvent, ExtensionAPI } from "@earendil-works/pi-coding-agent";

export type Message = Parameters<ExtensionAPI["sendMessage"]>[0];

/** Keeps a hidden message in the model's context, through compactions too. `missing` returns it if the context lacks it. */
export function keepInContext(
  pi: ExtensionAPI,
  missing: (run?: BeforeAgentStartEvent) => Promise<Message | undefined>,
): void {
  pi.on("before_agent_start", async (run) => ({ message: await missing(run) }));
  // A compaction in the middle of a run has no before_agent_start after it.
  pi.on("session_compact", async ({ willRetry }, { signal }) => {
    const message = await missing();
    if (!message) return;
    pi.sendMessage(message, { triggerTurn: false });
    const isMidRun = signal !== undefined || willRetry;
    if (!isMidRun) return;
    // Pi holds the message back until the turn is over, which is one request too late.
    const stop = pi.on("context", ({ messages }) => {
      stop();
      if (messages.some((one) => one.role === "custom" && one.content === message.content)) return undefined;
      return { messages: [...messages, { ...message, role: "custom", timestamp: Date.now() }] };
    });
  });
}

import type { AssistantMessage, ToolCall } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";

/**
 * An abort between two requests leaves an empty reply with an error, which the terminal and print mode report. This gives
 * that reply `outcome` instead, if it is this run's next. Returns a function that cancels it.
 */
export function relabelAbort(
  pi: ExtensionAPI,
  outcome: Pick<AssistantMessage, "stopReason" | "errorMessage">,
): () => void {
  const cancel = (): void => {
    for (const stop of stops) stop();
  };
  const stops = [
    pi.on("message_end", ({ message }) => {
      if (message.role !== "assistant") return undefined;
      cancel();
      return ["aborted", "error"].includes(message.stopReason) ? { message: { ...message, ...outcome } } : undefined;
    }),
    pi.on("agent_settled", cancel),
  ];
  return cancel;
}

/** Pi ends a turn only if every call in the model's reply asks for it. This stops the run before its next request. */
export function endTurnDespiteOthers(pi: ExtensionAPI): void {
  const stops = [
    pi.on("turn_end", (_event, ctx) => ctx.abort()),
    relabelAbort(pi, { stopReason: "stop", errorMessage: undefined }),
    pi.on("agent_end", () => {
      for (const stop of stops) stop();
    }),
  ];
}

/** The calls of the reply that holds this one. A call from inside codemode is in no reply. */
export function replyWith(callId: string, ctx: ExtensionContext): ToolCall[] {
  const messages = ctx.sessionManager.getBranch().flatMap((entry) => (entry.type === "message" ? entry.message : []));
  const calls =
    messages.findLast((message) => message.role === "assistant")?.content.filter((part) => part.type === "toolCall") ??
    [];
  return calls.some(({ id }) => id === callId) ? calls : [];
}

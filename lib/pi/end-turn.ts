import type { ToolCall } from "@earendil-works/pi-ai";
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";

/** Pi ends a turn only if every call in the model's reply asks for it. This stops the run before its next request. */
export function endTurnDespiteOthers(pi: ExtensionAPI): void {
  const stops = [
    pi.on("turn_end", (_event, ctx) => ctx.abort()),
    // The request that was never sent would show as an error.
    pi.on("message_end", ({ message }) => {
      if (message.role !== "assistant" || message.stopReason !== "aborted") return undefined;
      return { message: { ...message, stopReason: "stop", errorMessage: undefined } };
    }),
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

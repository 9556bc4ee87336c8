import type { ToolCall } from "@earendil-works/pi-ai";
import type { Mode } from "./mode.ts";

// Pi ends a turn only if every call in the model's reply asks for it, and models send `submit` along with others.

/** Whether the call came in one reply with a submit, and so has to ask for the end of the turn too. */
export function comesWithSubmit(callId: string, mode: Mode): boolean {
  return replyWith(callId, mode).some((call) => call.name === "plan" && call.arguments.action === "submit");
}

/** Another tool's call, such as an `edit`, cannot be made to ask. Then the run is stopped before its next request. */
export function endTurnDespiteOthers(callId: string, mode: Mode): void {
  if (replyWith(callId, mode).every(({ name }) => name === "plan")) return;
  const { pi } = mode;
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

function replyWith(callId: string, { hub }: Mode): ToolCall[] {
  const messages = hub.ctx.sessionManager
    .getBranch()
    .flatMap((entry) => (entry.type === "message" ? entry.message : []));
  const calls =
    messages.findLast((message) => message.role === "assistant")?.content.filter((part) => part.type === "toolCall") ??
    [];
  // A call from inside codemode is not in the reply.
  return calls.some(({ id }) => id === callId) ? calls : [];
}

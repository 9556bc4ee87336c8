import { gistOf, outcomeOf, REFUSED } from "../../../lib/conversation/outcome.ts";
import type { Needs } from "../../../lib/hub/extension.ts";
import { callEndOf } from "../../../lib/pi/call-end.ts";
import { OpenCalls } from "../../../lib/pi/open-calls.ts";
import { messageOf, sanitizeLine } from "../../../lib/text/format.ts";
import type { SourceStore } from "./store.ts";

interface WebCall {
  id: string;
  tool: string;
  /** The query or the URL, which the event of its end does not repeat. */
  target: string;
  blocks: string[];
}

interface FollowedCalls {
  /** `argument` names the tool's target. */
  follow(tool: string, argument: string): void;
  /** Runs a fetch, and tells both records of an address or a redirect that it refuses. */
  reportingBlocks<Result>(id: string, input: { url: string }, run: () => Promise<Result>): Promise<Result>;
}

/** Puts each search and fetch in the store as it ends, whether or not it ran. */
export function followCalls(
  { pi, offers, notices }: Needs<"pi" | "offers" | "notices">,
  store: () => Promise<SourceStore>,
): FollowedCalls {
  const targets = new Map<string, string>();
  const targetOf = (tool: string, input?: Record<string, unknown>): string =>
    String(input?.[targets.get(tool) ?? ""] ?? "");
  const open = new OpenCalls<WebCall>(pi, ({ tool, target }, input) => target === targetOf(tool, input));

  pi.on("tool_execution_start", ({ toolName: tool, toolCallId: id, args }) => {
    if (targets.has(tool)) open.add({ id, tool, target: targetOf(tool, args), blocks: [] });
  });
  pi.on("tool_execution_end", async (event, ctx) => {
    const call = open.end(event);
    if (!call) return;
    const outcome = outcomeOf(callEndOf(event, pi, ctx), call.blocks);
    await notices.attempt(
      async () => (await store()).add(call.target, event, outcome),
      "This call is missing from /sources: ",
    );
  });

  return {
    follow: (tool, argument) => void targets.set(tool, argument),
    reportingBlocks: (id, { url }, run) =>
      run().catch((error: unknown) => {
        if (!messageOf(error).startsWith(REFUSED)) throw error;
        const why = sanitizeLine(gistOf(messageOf(error)));
        const calls = open.all.filter((call) => call.id === id);
        (calls.find(({ target }) => target === url) ?? calls[0])?.blocks.push(why);
        offers.audit?.blocked(id, why);
        throw error;
      }),
  };
}

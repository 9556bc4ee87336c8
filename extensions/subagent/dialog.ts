import type { RpcExtensionUIRequest } from "@earendil-works/pi-coding-agent";
import type { Asker } from "../../lib/ask/asker.ts";
import { sanitizeLine } from "../../lib/text/format.ts";

export type Dialog = Extract<RpcExtensionUIRequest, { method: "confirm" | "select" | "input" }>;

/**
 * Shows a child's dialog to this Pi's person, and returns the body of the RPC response, or nothing for a cancel. It
 * closes when the child stops waiting, so that nobody answers a question that no longer stands.
 */
export async function showDialog(
  dialog: Dialog,
  agent: string,
  ended: AbortSignal,
  asker: Asker,
): Promise<{ confirmed: boolean } | { value: string } | undefined> {
  const options = { signal: ended, relayedUntil: Date.now() + (dialog.timeout ?? asker.timeoutMs) };
  const title = `Subagent ${agent}: ${dialog.title}`;
  if (dialog.method === "confirm") {
    const { answer } = await asker.ask({ title, detail: dialog.message }, options);
    return answer === "yes" || answer === "no" ? { confirmed: answer === "yes" } : undefined;
  }
  const offered = dialog.method === "select" ? dialog.options : undefined;
  const shown = offered?.map((option) => sanitizeLine(option));
  const answer = await asker.ask({ text: title, options: shown }, options);
  const value = offered ? offered.find((_, index) => shown?.[index] === answer) : answer;
  return value === undefined ? undefined : { value };
}

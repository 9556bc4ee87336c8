import type { RpcExtensionUIRequest } from "@earendil-works/pi-coding-agent";
import { choose, confirm } from "../../lib/ask/choice.ts";
import type { Hub } from "../../lib/hub/hub.ts";
import { sanitizeLine, stripControlChars } from "../../lib/text/format.ts";

export type Dialog = Extract<RpcExtensionUIRequest, { method: "confirm" | "select" | "input" }>;

/**
 * Shows a child's dialog to this Pi's person, and returns the body of the RPC response, or nothing for a cancel. It
 * closes when the child stops waiting, so that nobody answers a question that no longer stands.
 */
export function showDialog(
  dialog: Dialog,
  agent: string,
  ended: AbortSignal,
  hub: Hub,
): Promise<{ confirmed: boolean } | { value: string } | undefined> {
  const deadline = Date.now() + (dialog.timeout ?? hub.patienceMs);
  const title = `Subagent ${agent}: ${stripControlChars(dialog.title)}`;
  return hub.asking(async () => {
    const { ctx } = hub;
    const patience = { signal: ended, timeout: deadline - Date.now() };
    if (ended.aborted || patience.timeout <= 0 || !ctx.hasUI) return undefined;
    if (dialog.method === "confirm")
      return { confirmed: await confirm(ctx, title, stripControlChars(dialog.message), patience) };
    let value: string | undefined;
    if (dialog.method === "input") {
      value = await ctx.ui.input(title, "", patience);
    } else {
      const shown = dialog.options.map((option) => sanitizeLine(option));
      const picked = await choose(ctx, { text: title, options: shown, ...patience });
      value = dialog.options.find((_, index) => shown[index] === picked);
    }
    return value === undefined ? undefined : { value };
  });
}

import type { RpcExtensionUIRequest } from "@earendil-works/pi-coding-agent";
import { PATIENCE_MS } from "../../lib/ask.ts";
import { sanitizeLine, stripControlChars } from "../../lib/format.ts";
import type { Hub } from "../../lib/hub/hub.ts";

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
  const signal = AbortSignal.any([ended, AbortSignal.timeout(dialog.timeout ?? PATIENCE_MS)]);
  const options = { signal, blockedKind: "permission" as const };
  const title = `Subagent ${agent}: ${stripControlChars(dialog.title)}`;
  return hub.asking(async () => {
    if (signal.aborted || !hub.ctx.hasUI) return undefined;
    const { ui } = hub.ctx;
    if (dialog.method === "confirm")
      return { confirmed: await ui.confirm(title, stripControlChars(dialog.message), options) };
    let value: string | undefined;
    if (dialog.method === "input") {
      value = await ui.input(title, "", options);
    } else {
      const shown = dialog.options.map((option) => sanitizeLine(option));
      const picked = await ui.select(title, shown, options);
      value = dialog.options.find((_, index) => shown[index] === picked);
    }
    return value === undefined ? undefined : { value };
  });
}

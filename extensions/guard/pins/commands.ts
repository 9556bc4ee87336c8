import { structuredPatch } from "diff";
import type { Needs } from "../../../lib/hub/extension.ts";
import { sanitizeLine } from "../../../lib/text/format.ts";
import type { CallTracker } from "../call-tracker.ts";
import { reveal } from "./hidden.ts";
import type { Pins, ToolChange } from "./pins.ts";

const NONE = "No MCP tool has changed since it was pinned.";
const MAX_DIFF_MS = 1000;

export function showChanges(pins: Pins, { pi, notices }: Needs<"pi" | "notices">): void {
  const changes = pins.changes(pi.getAllTools());
  notices.notify(changes.length > 0 ? show(changes, pins) : NONE);
}

/** Accepts only what the person has been shown, exactly as it was shown. */
export async function acceptChanges(
  name: string,
  tracker: CallTracker,
  { pi, notices }: Needs<"pi" | "notices">,
): Promise<void> {
  const pins = await tracker.pins();
  const all = pins.changes(pi.getAllTools());
  if (all.length === 0) return notices.notify(NONE);
  const changes = all.filter(({ tool }) => name === "all" || tool === name);
  if (changes.length === 0) {
    const fault = name ? `"${sanitizeLine(name, 80)}" is not a changed tool.` : "Name a tool.";
    throw new Error(`${fault} Choose from: ${all.map(({ tool }) => tool).join(", ")}, all.`);
  }
  const unseen = changes.filter(({ digest }) => !pins.shown.has(digest));
  if (unseen.length > 0) return notices.notify(`Nothing is accepted yet. Read this first.\n\n${show(unseen, pins)}`);
  for (const change of changes) {
    await tracker.audit.note({
      type: "change",
      detail: `Accepted a new definition of ${change.tool}.\n${diffOf(change)}`,
    });
    pins.accept(change);
  }
  notices.notify(`Accepted ${changes.map(({ tool }) => tool).join(", ")}.`);
}

function show(changes: ToolChange[], pins: Pins): string {
  for (const { digest } of changes) pins.shown.add(digest);
  const parts = changes.map((change) => `${change.tool} has changed:\n${diffOf(change)}`);
  return `${parts.join("\n\n")}\n\nTo unblock: /guard accept ${changes.length > 1 ? "<tool or all>" : changes[0]?.tool}`;
}

function diffOf({ pinned, definition }: ToolChange): string {
  const patch = structuredPatch("", "", `${pinned}\n`, `${definition}\n`, "", "", { context: 2, timeout: MAX_DIFF_MS });
  if (!patch) return reveal(`Too much differs to compare. It is now:\n${definition}`);
  return reveal(patch.hunks.map(({ lines }) => lines.join("\n")).join("\n  …\n"));
}

import { stripControlChars } from "./format.ts";
import type { Hub } from "./hub/hub.ts";

const PATIENCE_MS = 120_000;

export interface Question {
  title: string;
  /** The exact action. */
  detail: string;
}

export type Answer = "yes" | "no" | "unanswered" | "nobody";

/** Puts a yes-or-no question to the person. Only "yes" is a yes. */
export async function ask(hub: Hub, { title, detail }: Question): Promise<Answer> {
  const { hasUI, ui, signal } = hub.ctx;
  if (!hasUI) return "nobody";
  const asked = Date.now();
  if (await ui.confirm(stripControlChars(title), stripControlChars(detail), { timeout: PATIENCE_MS, signal }))
    return "yes";
  return Date.now() - asked >= PATIENCE_MS - 1000 ? "unanswered" : "no";
}

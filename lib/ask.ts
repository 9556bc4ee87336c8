import { sanitizeLine, stripControlChars } from "./format.ts";
import type { Hub } from "./hub/hub.ts";

export const PATIENCE_MS = 120_000;

export interface Question {
  title: string;
  /** The exact action. */
  detail: string;
  /** What a lasting yes would allow. Without it, a yes counts once. */
  lasting?: string;
}

export type Scope = "once" | "conversation" | "always";

export type Reply =
  | { answer: "yes"; scope: Scope }
  /** `reason` is the person's word to the model. */
  | { answer: "no"; reason?: string }
  | { answer: "unanswered" | "nobody" };

/** Puts a question to the person. Callers take their turn through `hub.asking`. */
export async function ask(hub: Hub, question: Question): Promise<Reply> {
  const reply = hub.attended ? await show(hub, question) : { answer: "nobody" as const };
  await hub.offers.audit?.record({ type: "question", question, reply });
  return reply;
}

/** Why a reply was not a yes, for the model. */
export function whyNot(reply: Exclude<Reply, { answer: "yes" }>, { title }: Question): string {
  const what = { no: "the user said no", unanswered: "the user did not answer", nobody: "there is nobody to ask" };
  return `${what[reply.answer]} ("${title}").${"reason" in reply && reply.reason ? ` They say: ${reply.reason}` : ""}`;
}

async function show(hub: Hub, { title, detail, lasting }: Question): Promise<Reply> {
  const { ui, signal } = hub.ctx;
  const options = { timeout: PATIENCE_MS, signal, blockedKind: "permission" as const };
  const asked = Date.now();
  const declined = (): Reply => ({ answer: Date.now() - asked >= PATIENCE_MS - 1000 ? "unanswered" : "no" });
  if (lasting === undefined) {
    const confirmed = await ui.confirm(stripControlChars(title), stripControlChars(detail), options);
    return confirmed ? { answer: "yes", scope: "once" } : declined();
  }

  const scopes = new Map<string | undefined, Scope>([
    ["Yes, once", "once"],
    ["Yes, for this conversation", "conversation"],
    ["Yes, always", "always"],
  ]);
  const withReason = "No, and tell the agent why";
  const text = stripControlChars(`${title}\n\n${detail}\n\nA lasting yes allows ${lasting}.`);
  const picked = await ui.select(text, [...scopes.keys(), "No", withReason].map(String), options);
  const scope = scopes.get(picked);
  if (scope) return { answer: "yes", scope };
  if (picked !== withReason) return declined();
  return { answer: "no", reason: sanitizeLine((await ui.input("What should the agent know?", "", options)) ?? "") };
}

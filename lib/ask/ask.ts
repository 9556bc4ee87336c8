import type { Hub } from "../hub/hub.ts";
import { sanitizeLine, stripControlChars } from "../text/format.ts";
import { choose, confirm } from "./choice.ts";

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

/** Puts a question to the person, until `withdrawn`. Callers take their turn through `hub.asking`. */
export async function ask(hub: Hub, question: Question, withdrawn?: AbortSignal): Promise<Reply> {
  const reply = hub.attended ? await show(hub, question, withdrawn) : { answer: "nobody" as const };
  await hub.offers.audit?.record({ type: "question", question, reply });
  return reply;
}

/** Why a reply was not a yes, for the model. */
export function whyNot(reply: Exclude<Reply, { answer: "yes" }>, { title }: Question): string {
  const what = { no: "the user said no", unanswered: "the user did not answer", nobody: "there is nobody to ask" };
  return `${what[reply.answer]} ("${title}").${"reason" in reply && reply.reason ? ` They say: ${JSON.stringify(reply.reason)}.` : ""}`;
}

async function show(
  { ctx, patienceMs }: Hub,
  { title, detail, lasting }: Question,
  withdrawn?: AbortSignal,
): Promise<Reply> {
  const signal = AbortSignal.any([ctx.signal, withdrawn].filter((each) => each !== undefined));
  const patience = { timeout: patienceMs, signal };
  const asked = Date.now();
  const declined = (): Reply => ({
    answer: withdrawn?.aborted || Date.now() - asked >= patienceMs - 1000 ? "unanswered" : "no",
  });
  if (lasting === undefined) {
    const confirmed = await confirm(ctx, stripControlChars(title), stripControlChars(detail), patience);
    return confirmed ? { answer: "yes", scope: "once" } : declined();
  }

  const scopes = new Map<string | undefined, Scope>([
    ["Yes, once", "once"],
    ["Yes, for this conversation", "conversation"],
    ["Yes, always", "always"],
  ]);
  const withReason = "No, and tell the agent why";
  const text = stripControlChars(`${title}\n\n${detail}\n\nA lasting yes allows ${lasting}.`);
  const picked = await choose(ctx, { text, options: [...scopes.keys(), "No", withReason].map(String), ...patience });
  const scope = scopes.get(picked);
  if (scope) return { answer: "yes", scope };
  if (picked !== withReason) return declined();
  const reason = await ctx.ui.input("What should the agent know?", "", patience);
  return { answer: "no", reason: sanitizeLine(reason ?? "") };
}

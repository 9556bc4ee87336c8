import type { SessionBeforeForkEvent, SessionTreeEvent } from "@earendil-works/pi-coding-agent";
import { offer } from "./dialog.ts";
import { keyOf } from "./entries.ts";
import { shownRows } from "./plan.ts";
import { remarkOnKept, remarksOn } from "./remarks.ts";
import type { Rewinds } from "./rewinds.ts";
import { asKey } from "./store/records.ts";

/** What is to be done once the conversation is at its new place. A fork has a session of its own by then. */
type Sequel = (rewinds: Rewinds) => Promise<void>;

export async function afterTree({ oldLeafId, newLeafId }: SessionTreeEvent, rewinds: Rewinds): Promise<void> {
  if (!rewinds.isNavigating) await (await offerFiles(oldLeafId, newLeafId, rewinds))?.(rewinds);
}

export function beforeFork(
  { entryId, position }: SessionBeforeForkEvent,
  rewinds: Rewinds,
): Promise<Sequel | undefined> {
  const { sessionManager } = rewinds.services.session.ctx;
  const target = position === "at" ? entryId : (sessionManager.getEntry(entryId)?.parentId ?? null);
  return offerFiles(sessionManager.getLeafId(), target, rewinds);
}

/** Offers to make the files as they were at the entry `to`. */
async function offerFiles(from: string | null, to: string | null, rewinds: Rewinds): Promise<Sequel | undefined> {
  const { ctx } = rewinds.services.session;
  const keysTo = (leaf: string | null): Set<string> =>
    new Set(leaf ? ctx.sessionManager.getBranch(leaf).map((entry) => asKey(keyOf(entry))) : []);
  const [old, next] = [keysTo(from), keysTo(to)];
  if (!ctx.hasUI || (old.size === next.size && old.keys().every((key) => next.has(key)))) return undefined;
  const history = await rewinds.history();
  const left = history.steps.filter(({ key }) => old.has(key) && !next.has(key));
  const reached = history.steps.filter(({ key }) => next.has(key) && !old.has(key));
  const moves = rewinds.movesFor(history, left, reached);
  if (moves.length === 0) return undefined;
  const plan = await rewinds.plan(moves);
  if (shownRows(plan).length === 0) return undefined;
  const hasExpired = history.turns.some(
    ({ entry, hasExpired }) => hasExpired && old.has(asKey(keyOf(entry))) !== next.has(asKey(keyOf(entry))),
  );
  const remarks = remarksOn(plan, left, rewinds.recorder.root, hasExpired);
  const isAgreed = await offer(ctx, rewinds.recorder.store, {
    title: "Bring the files along to that point of the conversation?",
    plan,
    remarks,
    answers: [{ label: "Yes", answer: true, movesFiles: true }],
    no: "No, leave the files as they are",
  });
  if (!isAgreed) {
    for (const row of plan.rows) row.chosen = undefined;
    const content = `The user moved to this point of the conversation and left the files as another part of it made them. ${remarkOnKept(plan)}`;
    return async (later) => later.tell(content);
  }
  const agreed = rewinds.agree(plan, {
    about: "another part of this conversation",
    isNavigation: true,
    remarks: [...remarkOnKept(plan), ...remarks],
  });
  return (later) => later.make(agreed);
}

import { existsSync } from "node:fs";
import type { ExtensionCommandContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { Problem } from "../../lib/input/problem.ts";
import { messageOf, stripControlChars } from "../../lib/text/format.ts";
import { claim, move } from "./actions.ts";
import type { Board } from "./board.ts";
import { LIMITS } from "./cards.ts";
import { WORK_MESSAGE } from "./current-card.ts";
import { describeCard, formatCardIds } from "./text.ts";

/** `/board work`: claims a card, enters its worktree, and starts the agent. */
export async function work(board: Board, id: number | undefined, ctx: ExtensionCommandContext): Promise<void> {
  const { cards, command } = board;
  const { offers, notices } = board.extension;
  if (offers.plan?.isOn()) throw new Problem(409, "Plan mode is on, so the agent could do no work. Leave it first.");
  if (!ctx.isIdle()) notices.notify("The card is taken when the agent's turn ends.");
  await ctx.waitForIdle();
  await board.updateWorktreePaths();
  const wanted = id ?? board.current.card?.id;
  const { card, isChanged } = await claim(wanted ? "reclaim" : "claim", wanted, { board, by: board.person }).catch(
    (error) => {
      throw wanted ? error : new Problem(409, `${messageOf(error)}${suggestNext(board)}`);
    },
  );

  const { waitsFor } = cards.summaryOf(card);
  const trees = offers.worktree;
  if (!trees?.isPossible()) return startAgent(board, card.id);
  const own = card.worktree && existsSync(card.worktree.dir) ? card.worktree : undefined;
  if (own && own.dir === trees.current()?.dir) return startAgent(board, card.id);
  let started: Promise<void> | undefined;
  try {
    await trees.enter(ctx, { name: own?.name, about: `card ${card.id} ${card.title}`, apart: true }, () => {
      if (waitsFor.length > 0)
        notices.notify(`The work of ${formatCardIds(waitsFor)} is not done, so it is not in this worktree.`, "warning");
      started = startAgent(board, card.id);
    });
  } catch (error) {
    if (started) throw error;
    const held = `Card ${card.id} is ${isChanged ? "claimed" : "still yours"}, but its work has not started.`;
    throw new Problem(409, `${held} ${messageOf(error)} Try again, or give it back with ${command} drop.`);
  }
  await started;
}

function suggestNext({ cards, command }: Board): string {
  const [abandoned] = cards.withDeadHolder();
  if (abandoned) return ` The holder of card ${abandoned.id} is dead: ${command} work ${abandoned.id} takes it over.`;
  const [waiting] = cards.inStage("waiting", 1);
  const inReview = waiting?.after.map((prior) => cards.get(prior)).find(({ column }) => column === "review");
  if (inReview) {
    return ` Card ${inReview.id} is in review: see it with ${command} review ${inReview.id}, then merge its worktree or move it to done.`;
  }
  return waiting
    ? ` ${command} work ${waiting.id} starts it even so, without that work.`
    : ` ${command} add <title> adds one.`;
}

function startAgent(board: Board, id: number): Promise<void> {
  const { cards, extension, agent } = board;
  const card = cards.get(id);
  board.ran(`Pi session ${agent.name}`);
  const content = [
    `The user has you work on card ${id} of the board. Do this card and no other.`,
    describeCard(cards, agent, card),
    "Record what a successor would need with board note as you go. When you end your turn the card goes to review, unless you ask the user a question.",
  ];
  const message = {
    customType: WORK_MESSAGE,
    content: content.join("\n\n"),
    display: true,
    details: { summary: `Working on card ${id}: ${card.title}` },
  };
  board.current.set({ ...card, working: true });
  return extension.startRun(() => extension.pi.sendMessage(message, { triggerTurn: true }));
}

/** After a run on a card from `/board work`, moves the card to review if the agent appears to have finished. */
export async function finishIfDone(board: Board): Promise<void> {
  const { cards, current } = board;
  const { session, offers, notices } = board.extension;
  const branch = session.ctx.sessionManager.getBranch();
  const last = branch
    .flatMap((entry) => (entry.type === "message" && entry.message.role === "assistant" ? entry.message : []))
    .at(-1);
  const trigger = branch.map(triggerOf).findLast((each) => each !== undefined);
  const answer = (last?.content ?? [])
    .map((part) => (part.type === "text" ? part.text : ""))
    .join("")
    .trim();
  const { card } = current;
  if (!card || last?.stopReason !== "stop" || !answer || trigger === "belay-session-message") return;
  const notifyUnfinished = (): void =>
    notices.notify(`Card ${card.id} stays in doing. ${board.command} move ${card.id} review ends it.`);
  if (/[?？][\s*_)]*$/.test(answer)) return notifyUnfinished();
  // No changed file means that the run was only talk, unless the card itself asked for just an answer.
  const isUntouched = (await offers.worktree?.changes().catch(() => undefined))?.files === 0;
  if (isUntouched && (trigger !== WORK_MESSAGE || /[?？]/.test(answer))) return notifyUnfinished();
  const by = board.agent;
  cards.record(card.id, by, stripControlChars(answer.slice(0, LIMITS.note)), { kind: "note" });
  notices.notify(await move(card.id, "review", { board, by }));
}

/** What a session entry that can start a run is: a prompt, or the type of a custom message. */
function triggerOf(entry: SessionEntry): string | undefined {
  if (entry.type === "custom_message" && entry.display) return entry.customType;
  return entry.type === "message" && entry.message.role === "user" ? "prompt" : undefined;
}

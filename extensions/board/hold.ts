import { isDeepStrictEqual } from "node:util";
import { type Question, whyNot } from "../../lib/ask/question.ts";
import { Problem } from "../../lib/input/problem.ts";
import type { Board } from "./board.ts";
import { type Author, isLive } from "./cards.ts";
import { numbered } from "./text.ts";
import type { Card, Column, Holder } from "./view.ts";

/** A change of a card's holder or column. */
export interface Step {
  verb: "claim" | "reclaim" | "drop" | "assign" | "move";
  /** A claim without one takes the next card that is ready. */
  id: number | undefined;
  column: Column;
  /** Exactly where the column is doing. */
  holder?: Holder;
  /** What else changes with it. */
  links?(card: Card): Partial<Card>;
}

export interface Taken {
  card: Card;
  /** The holder that it was taken from. */
  from?: Holder;
  isChanged: boolean;
}

interface Decided {
  card: Card;
  question?: Question;
  /** What the model can do without a yes. */
  instead: string;
  apply(): Taken;
}

/** Makes the change atomically. The person is asked with no lock held, so it is decided again afterwards. */
export async function take(board: Board, by: Author, step: Step, signal?: AbortSignal): Promise<Taken> {
  const { cards } = board;
  const { asker, config } = board.extension;
  const confirms = !by.isPerson && (await config.settings())["board.confirmClaims"];
  const first = cards.transaction(() => {
    const decided = decide(board, by, step, confirms);
    return decided.question ? { ...decided, question: decided.question } : decided.apply();
  });
  if (!("question" in first)) return first;

  const reply = await asker.ask(first.question, { signal });
  if (reply.answer !== "yes") {
    const instead = by.isPerson ? "" : ` ${first.instead}`;
    throw new Problem(403, `Refused: ${whyNot(reply, first.question)}${instead}`);
  }
  return cards.transaction(() => {
    const now = decide(board, by, { ...step, id: first.card.id }, confirms);
    const isAsAsked = isDeepStrictEqual([now.question, now.card.holder?.id], [first.question, first.card.holder?.id]);
    if (now.question && !isAsAsked) {
      throw new Problem(409, `Card ${now.card.id} changed while the question was open, so nothing was done.`);
    }
    return now.apply();
  });
}

function decide({ cards }: Board, by: Author, step: Step, confirms: boolean): Decided {
  const { verb, column, holder } = step;
  const card = step.id === undefined ? cards.inStage("ready", 1)[0] : cards.get(step.id);
  if (!card) throw new Problem(409, noneReady(cards.inStage("waiting", 1).map((one) => cards.summaryOf(one))[0]));
  const { id, title, holder: had } = card;
  const alive = had !== undefined && isLive(had);
  const other = had && (had.id !== by.id || (alive && had.process !== by.process)) ? had : undefined;
  const standing = other && `${other.name}, which ${alive ? "is running" : "has ended"}`;

  if (verb === "claim" && other) {
    const next = alive
      ? "Take another card, or use reclaim, which asks the user."
      : "Use reclaim to take it over with its notes and worktree.";
    throw new Problem(409, `Card ${id} is held by ${standing}. ${next}`);
  }
  if (verb === "drop" && !had) throw new Problem(409, `Nobody holds card ${id}.`);
  if (holder && card.column === "done" && verb !== "move") {
    throw new Problem(409, `Card ${id} is done. Move it to todo first to work on it again.`);
  }
  if (card.column === column && had?.id === holder?.id && !(other && holder?.id === by.id)) {
    return { card, instead: "", apply: () => ({ card, isChanged: false }) };
  }

  const { waitsFor } = cards.summaryOf(card);
  const isEarly = holder !== undefined && !had && waitsFor.length > 0;
  const isFinish = !holder && verb === "move" && !other && (!had || column !== "todo");
  const mustAsk = (other && alive) || (isEarly && !by.isPerson);
  const what = {
    claim: `Claim card ${id}`,
    reclaim: `Take over card ${id}`,
    drop: `Drop card ${id}`,
    assign: `Assign card ${id} to ${holder?.name}`,
    move: `Move card ${id} to ${column}`,
  }[verb];
  const detail = [
    title,
    !by.isPerson && `${by.name} asks.`,
    standing && `It is held by ${standing}.`,
    isEarly && `It comes after ${numbered(waitsFor)}, not done yet.`,
  ];
  const did = {
    claim: "claimed it",
    reclaim: had ? "took it over" : "claimed it",
    drop: "dropped it",
    assign: `assigned it to ${holder?.name}`,
    move: `moved it to ${column}`,
  }[verb];
  return {
    card,
    question:
      mustAsk || (confirms && !isFinish) ? { title: `${what}?`, detail: detail.filter(Boolean).join("\n") } : undefined,
    instead: mustAsk
      ? `Card ${id} ${isEarly ? `waits for ${numbered(waitsFor)}` : `is held by ${standing}`}. Take another card.`
      : "With board.confirmClaims set to false, this needs no yes.",
    apply() {
      cards.record(id, by, other ? `${did} (from ${standing})` : did);
      const next = holder && { id: holder.id, name: holder.name, process: holder.process };
      const changed = cards.update(card, { column, holder: next, ...step.links?.(card) });
      return { card: changed, from: other, isChanged: true };
    },
  };
}

function noneReady(waiting: { id: number; waitsFor: number[] } | undefined): string {
  const why = waiting ? ` Card ${waiting.id} waits for ${numbered(waiting.waitsFor)}.` : "";
  return `No card is ready.${why}`;
}

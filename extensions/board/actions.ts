import { z } from "zod";
import { actorOf } from "../../lib/conversation/actor.ts";
import type { Caller } from "../../lib/hub/offers.ts";
import { Problem } from "../../lib/input/problem.ts";
import { hasFiller } from "../../lib/input/tool-arguments.ts";
import { freeText, parseArguments } from "../../lib/input/validate.ts";
import { messageOf, sanitizeLine } from "../../lib/text/format.ts";
import type { Board } from "./board.ts";
import { type Author, COLUMNS, LIMITS, PRIORITIES, STAGES } from "./cards.ts";
import { type Step, type Taken, take } from "./hold.ts";
import { describeCard, describeList, numbered } from "./text.ts";
import type { Card, Column } from "./view.ts";

const NUMBER = "A card's id is a whole number, from 1.";

const request = z.object({
  action: z.enum(["list", "show", "add", "edit", "claim", "reclaim", "drop", "assign", "note", "move"]),
  id: z.int(NUMBER).optional(),
  title: freeText("A title", LIMITS.title)
    .transform((title) => sanitizeLine(title))
    .optional(),
  text: freeText("A card's text", LIMITS.text).optional(),
  to: freeText("to", 200).optional(),
  after: z.array(z.int(NUMBER)).max(LIMITS.after, `A card may come after ${LIMITS.after} others at most.`).optional(),
  priority: z.enum(PRIORITIES, "The priority is high, normal or low.").optional(),
});

type Request = z.output<typeof request> & { hasFiller: boolean };

export interface Call {
  board: Board;
  by: Author;
  signal?: AbortSignal;
}

export function callTool(input: object, { client, signal }: Caller, board: Board): Promise<string> {
  return perform(input, { board, by: client ?? actorOf(board.extension.session), signal });
}

/** What the tool, the command and an MCP client all run. Returns what to tell the caller. */
export async function perform(input: object, call: Call): Promise<string> {
  const given = { ...parseArguments(request, input), hasFiller: hasFiller(input) };
  // What one does to the card that one holds needs no number.
  const own =
    given.id === undefined && /note|move|show|drop/.test(given.action) ? call.board.cards.heldBy(call.by.id) : [];
  return ACTIONS[given.action](own.length === 1 ? { ...given, id: own[0]?.id } : given, call);
}

const ACTIONS: Record<Request["action"], (request: Request, call: Call) => string | Promise<string>> = {
  list: ({ to, text }, { board, by }) =>
    describeList(
      board.cards,
      by,
      to ? (STAGES.find((stage) => stage === to.toLowerCase()) ?? columnOf(to)) : undefined,
      text,
    ),
  show: (given, { board, by }) => describeCard(board.cards, by, board.cards.get(idOf(given))),

  add({ title, text = "", after = [], priority = "normal" }, { board: { cards }, by }) {
    if (!title) throw new Problem(400, "A card needs a title.");
    return cards.transaction(() => {
      for (const prior of after) cards.get(prior);
      const { id } = cards.insert({ title, text, after, priority, writers: by.isPerson ? [] : [by.id] });
      cards.record(id, by, "added it");
      return `Added card ${id}${after.length > 0 ? `, after ${numbered(after)}` : ""}.`;
    });
  },

  edit(given, call) {
    const { title, text, after, priority } = given;
    const card = call.board.cards.get(idOf(given));
    const doubtful = given.hasFiller || given.to ? mayBeFiller(given, card) : [];
    const change = Object.entries({ title: title || undefined, text, after, priority }).filter(
      ([field, to]) => to !== undefined && !doubtful.includes(field),
    );
    if (change.length === 0) throw new Problem(400, "edit needs a new title, text, after or priority.");
    const left =
      doubtful.length > 0 ? ` Left as it was: ${doubtful.join(", ")}. Change that in an edit of its own.` : "";
    return edit(card.id, Object.fromEntries(change), call) + left;
  },

  note(given, { board: { cards }, by }) {
    const { text } = given;
    if (!text) throw new Problem(400, "A note needs text.");
    if (text.length > LIMITS.note) throw new Problem(400, "A note may have 8,000 characters at most.");
    cards.record(cards.get(idOf(given)).id, by, text, { kind: "note" });
    return `Noted on card ${given.id}.`;
  },

  claim: async ({ id }, call) => held(await claim("claim", id, call), call),
  reclaim: async (given, call) => held(await claim("reclaim", idOf(given), call), call),

  async drop(given, call) {
    const { id } = given;
    const own = call.board.cards.heldBy(call.by.id).map((card) => card.id);
    if (id === undefined) throw new Problem(400, `Say which card to drop. You hold ${numbered(own)}.`);
    await change({ verb: "drop", id, column: "todo" }, call);
    return `Card ${id} is back in todo, with its notes.`;
  },

  async assign(given, call) {
    const { bus } = call.board.extension.offers;
    const id = idOf(given);
    if (!given.to) throw new Problem(400, "assign needs to, the name of a Pi session.");
    if (!bus) throw new Problem(409, "Assigning needs the session-bus extension, which is off.");
    const holder = await bus.find(given.to);
    const { card, isChanged } = await change({ verb: "assign", id, column: "doing", holder }, call);
    if (!isChanged || holder.id === call.by.id) return `Card ${id} is held by ${holder.name}.`;
    const { worktree } = card;
    const text = [
      `Card ${id} is assigned to you: ${card.title}`,
      worktree && `Its work so far is in the worktree ${worktree.name}. Enter that with the worktree tool first.`,
      "Read it with board show. Move it to review when it is finished.",
    ]
      .filter(Boolean)
      .join("\n");
    await bus.tell(holder.id, text, { from: call.by, wakes: true }).catch((error) => {
      throw new Problem(409, `Card ${id} is assigned to ${holder.name}, which was not told. ${messageOf(error)}`);
    });
    const isInTheWay = worktree && worktree.dir === call.board.worktree?.dir;
    const leave = isInTheWay ? " It can enter the card's worktree once this session has left that." : "";
    return `Assigned card ${id} to ${holder.name}, which ${holder.process ? "has been told" : "is told when it is resumed"}.${leave}`;
  },

  async move(given, call) {
    if (!given.to) throw new Problem(400, `move needs to: ${COLUMNS.join(", ")}.`);
    const [id, column] = [idOf(given), columnOf(given.to)];
    if (column === "doing") return held(await claim("claim", id, call), call);
    return move(id, column, call);
  },
};

/** A provider that fills in every argument gives `after: []` and some priority, which count only if nothing else changes. */
function mayBeFiller({ title, text, after, priority }: Request, card: Card): string[] {
  const fields = [
    ...(after?.length === 0 && card.after.length > 0 ? ["after"] : []),
    ...(priority && priority !== card.priority ? ["priority"] : []),
  ];
  if (title || text || (after?.length && String(after) !== String(card.after))) return fields;
  if (fields.length < 2) return [];
  throw new Problem(
    400,
    `Nothing was changed: this would clear after and also set the priority. Repeat the one to keep: after ${JSON.stringify(card.after)}, or priority "${card.priority}".`,
  );
}

/** Returns what it changed. */
export function edit(id: number, change: Partial<Card>, { board, by }: Call): string {
  const { cards } = board;
  const changed = cards.transaction(() => {
    const card = cards.get(id);
    const rewords = change.title !== undefined || change.text !== undefined;
    const writers = rewords && !by.isPerson ? [...new Set([...card.writers, by.id])] : card.writers;
    const next = cards.update(card, { ...change, writers });
    const said: string[] = [];
    for (const field of ["title", "text"] as const) {
      if (next[field] === card[field]) continue;
      cards.record(id, by, `changed its ${field}`, { was: card[field] });
      said.push(field);
    }
    if (next.priority !== card.priority) {
      cards.record(id, by, `set its priority to ${next.priority}`);
      said.push(`priority (${next.priority}, was ${card.priority})`);
    }
    if (String(next.after) !== String(card.after)) {
      cards.record(id, by, `put it after ${numbered(next.after)}`);
      said.push(`after (${numbered(next.after)}, was ${numbered(card.after)})`);
    }
    return said;
  });
  if (id === board.current.card?.id) board.sync();
  return changed.length > 0 ? `Changed card ${id}: ${changed.join(", ")}.` : `Card ${id} is like that already.`;
}

export function claim(verb: "claim" | "reclaim", id: number | undefined, call: Call): Promise<Taken> {
  const { board, by } = call;
  const links = (card: Card): Partial<Card> =>
    by.id === board.extension.session.conversation ? { worktree: board.worktreeFor(card) } : {};
  return change({ verb, id, column: "doing", holder: by, links }, call);
}

export async function move(id: number, column: Column, call: Call): Promise<string> {
  const { cards } = call.board;
  const { session, offers } = call.board.extension;
  const { holder, worktree } = cards.get(id);
  const isDoneHere = holder?.id === session.conversation && worktree?.dir === call.board.worktree?.dir;
  // Outside a repository there is no diff, and the card moves without one.
  const diff = column === "review" && isDoneHere ? await offers.worktree?.changes().catch(() => undefined) : undefined;
  const { isChanged } = await change(
    { verb: "move", id, column, links: () => (diff ? { diff: { summary: diff.summary, command: diff.command } } : {}) },
    call,
  );
  const freed = cards.following(id).filter((card) => cards.summaryOf(card).stage === "ready");
  return [
    `Card ${id} is in ${column}${isChanged ? "" : " already"}.`,
    diff && `Its diff: ${diff.summary} (${diff.command}).`,
    column === "done" && freed.length > 0 && `Ready now: ${numbered(freed.map((card) => card.id))}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

async function change(step: Step, { board, by, signal }: Call): Promise<Taken> {
  const { session, offers, notices } = board.extension;
  const taken = await take(board, by, step, signal);
  const { card, from } = taken;
  await notices.attempt(() => board.sync(card.holder?.id === session.conversation ? card.id : undefined));
  if (from) {
    const text = `Card ${card.id} is no longer yours. Stop working on it.`;
    // A client has no inbox. Its next move of the card says who holds it.
    await offers.bus?.tell(from.id, text, { from: by, wakes: false }).catch(() => {});
  }
  return taken;
}

function held({ card, isChanged }: Taken, { board, by }: Call): string {
  const said = isChanged ? `Claimed card ${card.id}.` : `You hold card ${card.id} already.`;
  return `${said}\n${describeCard(board.cards, by, card)}`;
}

function idOf({ action, id }: Request): number {
  if (id === undefined) throw new Problem(400, `${action} needs a card's id.`);
  return id;
}

function columnOf(name: string): Column {
  const column = COLUMNS.find((each) => each === name.toLowerCase());
  if (!column) throw new Problem(400, `There is no column "${sanitizeLine(name, 40)}". Use ${COLUMNS.join(", ")}.`);
  return column;
}

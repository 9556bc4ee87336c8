import { existsSync } from "node:fs";
import { actorOf } from "../../lib/conversation/actor.ts";
import type { Extension } from "../../lib/hub/extension.ts";
import type { Actor, ApprovedPlan } from "../../lib/hub/offers.ts";
import type { Command } from "../../lib/hub/registry.ts";
import { lazy } from "../../lib/runtime/lazy.ts";
import { count, sanitizeLine } from "../../lib/text/format.ts";
import { type Author, Cards, isLive, LIMITS } from "./cards.ts";
import type { Current } from "./current.ts";
import { schema } from "./schema.ts";
import type { BoardPage } from "./serve.ts";
import { numbered } from "./text.ts";
import type { Card } from "./view.ts";

/** The board as this conversation takes part in it. */
export class Board {
  readonly extension: Extension;
  readonly cards: Cards;
  readonly current: Current;
  /** `/board`, as the person types it. */
  readonly command: string;
  readonly page: () => Promise<BoardPage>;

  static async open(current: Current, command: Command): Promise<Board> {
    return new Board(current, command.name, new Cards(await current.extension.stores.open(schema)));
  }

  private constructor(current: Current, command: string, cards: Cards) {
    const { pi, session, notices } = current.extension;
    this.extension = current.extension;
    this.cards = cards;
    this.current = current;
    this.command = command;
    this.page = lazy(async () => (await import("./serve.ts")).BoardPage.open(this));

    // The process outlives the conversation on /new and /resume.
    session.onEnd((reason) => reason === "reload" || this.release(actorOf(session)));
    session.onMove(() => this.#linkWorktree());
    const keepUp = (): Promise<void> => notices.attempt(() => current.card && this.sync());
    pi.on("agent_settled", async ({ aborted }) => {
      await keepUp();
      if (!current.card?.working || aborted) return;
      await notices.attempt(async () => (await import("./work.ts")).finishIfDone(this));
    });
    pi.on("session_info_changed", keepUp);
  }

  get person(): Author {
    return { ...actorOf(this.extension.session), isPerson: true };
  }

  /** Takes up this conversation's cards where no other process has them, and shows the one that it works on. */
  sync(preferred = this.current.card?.id): void {
    const { cards } = this;
    const me = actorOf(this.extension.session);
    const mine = (): Card[] =>
      cards.heldBy(me.id).filter(({ holder }) => holder && (holder.process === me.process || !isLive(holder)));
    const isStale = ({ holder }: Card): boolean => holder?.process !== me.process || holder?.name !== me.name;
    const held = mine();
    if (held.some(isStale)) {
      cards.transaction(() => {
        for (const card of mine().filter(isStale)) cards.update(card, { holder: me, updatedAt: card.updatedAt });
      });
    }
    this.current.set(held.find(({ id }) => id === preferred) ?? held.at(-1));
  }

  release({ id, process }: Actor): void {
    const { cards } = this;
    if (cards.heldBy(id).length === 0) return;
    cards.transaction(() => {
      for (const card of cards.heldBy(id)) {
        const { holder, updatedAt } = card;
        if (holder && holder.process === process) cards.update(card, { holder: { id, name: holder.name }, updatedAt });
      }
    });
  }

  /** A revision that is approved twice makes its cards once. */
  addPlan({ id, revision, title, file, steps, note }: ApprovedPlan): { cards: number[]; next: string } {
    const { cards, person } = this;
    const made: number[] = [];
    const noted = note ? `The owner's note on approving the plan:\n${note}` : "";
    cards.transaction(() => {
      for (const [index, step] of steps.entries()) {
        const key = `${id}-${revision}-${index}`;
        const known = cards.withKey(key);
        const text = [step.text.slice(0, LIMITS.text - noted.length - 2).toWellFormed(), noted]
          .filter(Boolean)
          .join("\n\n");
        const draft = { key, title: step.title, text };
        const card = known ?? cards.insert({ ...draft, after: made.slice(-1), plan: { id, title, file } });
        if (!known) cards.record(card.id, person, `added it, as step ${index + 1} of the plan`);
        else if (!known.text.includes(noted)) cards.record(card.id, person, noted, { kind: "note" });
        made.push(card.id);
      }
    });
    const work = `${this.command} work`;
    return {
      cards: made,
      next: `${work} starts the first. In another Pi, ${work} <id> starts a later one that does not need it.`,
    };
  }

  waiting(): string[] {
    const { cards, command } = this;
    const [inReview] = cards.inStage("review", 1);
    const stranded = cards.inStage("doing", 100).filter(({ holder }) => holder && !isLive(holder));
    return [
      inReview && `${count(cards.count("review"), "card")} in review: ${command} review ${inReview.id}`,
      stranded[0] && `${count(stranded.length, "card")} with a dead holder: ${command} work ${stranded[0].id}`,
    ].filter((line) => line !== undefined);
  }

  ran(run: string): void {
    const { card } = this.current;
    if (card) this.cards.record(card.id, actorOf(this.extension.session), run, { kind: "run" });
  }

  /** A card names its worktree's folder, which changes when the project is moved. */
  async followWorktrees(): Promise<void> {
    const { cards } = this;
    const { offers } = this.extension;
    const lost = (): Card[] => cards.withWorktree().filter(({ worktree }) => !existsSync(worktree?.dir ?? ""));
    if (lost().length === 0 || !offers.worktree?.isPossible()) return;
    const trees = await offers.worktree.list();
    cards.transaction(() => {
      for (const card of lost()) {
        const tree = trees.find(({ name, dir }) => name === card.worktree?.name && existsSync(dir));
        if (tree) cards.update(card, { worktree: { name: tree.name, dir: tree.dir }, updatedAt: card.updatedAt });
      }
    });
  }

  async titleFor(dir: string): Promise<string | undefined> {
    await this.followWorktrees();
    return this.cards.inWorktree(dir).find(({ column }) => column !== "done")?.title;
  }

  async merged(dir: string): Promise<string | undefined> {
    await this.followWorktrees();
    const { cards } = this;
    const done = cards.transaction(() =>
      cards
        .inWorktree(dir)
        .filter(({ column, holder }) =>
          holder ? holder.id === this.extension.session.conversation || !isLive(holder) : column === "review",
        )
        .map((card) => {
          cards.record(card.id, this.person, `merged ${sanitizeLine(card.worktree?.name ?? "")}, and moved it to done`);
          return cards.update(card, { column: "done", holder: undefined }).id;
        }),
    );
    this.sync();
    return done.length > 0 ? `Moved ${numbered(done)} to done.` : undefined;
  }

  /** The worktree that this conversation is in, as a card links it. */
  get worktree(): Card["worktree"] {
    const tree = this.extension.offers.worktree?.current();
    return tree && { name: tree.name, dir: tree.dir };
  }

  /** The worktree that `card` should link: its own while that lasts, or else this one unless it is another card's. */
  worktreeFor(card: Card): Card["worktree"] {
    const { worktree } = this;
    const isFree = worktree && this.cards.inWorktree(worktree.dir).length === 0;
    return isFree && !existsSync(card.worktree?.dir ?? "") ? worktree : card.worktree;
  }

  #linkWorktree(): void {
    const { cards, current } = this;
    if (!current.card) return;
    cards.transaction(() => {
      const card = current.card && cards.find(current.card.id);
      const worktree = card?.holder?.id === this.extension.session.conversation && this.worktreeFor(card);
      if (!card || !worktree || card.worktree?.dir === worktree.dir) return;
      cards.update(card, { worktree });
      cards.record(card.id, actorOf(this.extension.session), `works in the worktree ${sanitizeLine(worktree.name)}`);
    });
  }
}

// A card, and what the page is sent. Types only, so that the browser code can share them.

import type { Actor } from "../../lib/hub/offers.ts";

export type Column = "todo" | "doing" | "review" | "done";
/** A card in todo is ready once every card that it comes after is done. */
export type Stage = "ready" | "waiting" | Exclude<Column, "todo">;
type Priority = "high" | "normal" | "low";

/** Its `process` is absent after a clean exit. */
export type Holder = Actor;

export interface Card {
  id: number;
  /** The same on every board that the card is imported into. */
  key: string;
  title: string;
  text: string;
  column: Column;
  priority: Priority;
  after: number[];
  /** The ids of the agents that wrote its title or text. The person's own words have none. */
  writers: string[];
  /** Set if and only if the card is in doing. */
  holder?: Holder;
  plan?: { id: string; title: string; file: string };
  worktree?: { name: string; dir: string };
  diff?: { summary: string; command: string };
  /** Its address, which is always http or https. */
  pullRequest?: string;
  createdAt: number;
  updatedAt: number;
}

/** A line of a card's history. */
export interface CardEvent {
  at: number;
  kind: "note" | "change" | "run";
  /** The name of the Pi session or client. */
  by: string;
  /** Its id, unless the person did this. */
  agent?: string;
  text: string;
  /** The text that an edit replaced. */
  was?: string;
}

export interface CardSummary extends Pick<Card, "id" | "title" | "priority"> {
  stage: Stage;
  /** The cards that it comes after and that are not done. */
  waitsFor: number[];
  holder?: { name: string; alive: boolean };
  worktree?: string;
  hasPullRequest: boolean;
  notes: number;
}

export interface Overview {
  command: string;
  repository: string;
  stages: Record<Stage, { total: number; cards: CardSummary[] }>;
}

export interface Detail extends Pick<Card, "plan" | "worktree" | "diff" | "pullRequest"> {
  card: CardSummary;
  html: string;
  after: CardSummary[];
  before: CardSummary[];
  history: CardEvent[];
}

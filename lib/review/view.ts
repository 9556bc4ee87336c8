// What a review's page is sent. Types only, so that the browser code can share them.
import type { SharingView } from "./share/view.ts";

export type Role = "owner" | "reviewer" | "agent" | "subagent";
export type CommentKind = "comment" | "replace" | "strike";

/** Offsets in what is reviewed: characters of a rendered text, or rows of a file's diff. */
export interface Span {
  start: number;
  end: number;
}

/** What a page gets exactly as it is stored. */
export interface CommentFields {
  id: string;
  /** The first comment of its thread; null for that one. */
  parent: string | null;
  authorId: string;
  author: string;
  role: Role;
  kind: CommentKind;
  text: string;
  replacement: string | null;
  quote: string | null;
  createdAt: number;
}

export interface CommentView extends CommentFields {
  /** Its text, rendered. Safe for `innerHTML`. */
  html: string;
  /** The ids of its screenshots. */
  images: string[];
  /** The text that it quotes is no longer in what is reviewed. */
  outdated: boolean;
  resolved: boolean;
  /** The agent has been given it. */
  sent: boolean;
  /** The owner left it unticked when they last sent comments. */
  held: boolean;
  edited: boolean;
  /** How many times it has been edited, which identifies its wording. */
  edits: number;
  /** Only its place remains, because others replied to it. */
  deleted: boolean;
}

export type Verdict = "looks-good" | "needs-changes";

export interface SignOff {
  /** The reviewer's. */
  id: string;
  name: string;
  verdict: Verdict;
  /** What is reviewed has changed since. */
  outdated: boolean;
}

/** `waiting` is for an answer in the terminal. `failed` is stopped by an error of the model's provider. */
export type Activity = "working" | "waiting" | "stopped" | "failed";

export interface AgentView {
  /** Null where the work is another agent's. */
  activity: Activity | null;
  /** A request for changes waits for the end of the agent's turn, with these comments. */
  isQueued: boolean;
  queued: string[];
  /** The run that is under way began with a request for changes, or with the question in this thread. */
  isRevising: boolean;
  answering?: string;
  /** The threads whose question waits for the end of the turn, and those that the agent was asked and has not answered. */
  toAsk: string[];
  asked: string[];
  canCheck: boolean;
  /** The latest check in this Pi. One that `isProse` gave no list, so its whole answer is one thread. */
  check?: { state: "running" | "done" | "failed"; at: number; found?: number; isProse?: boolean };
}

export interface StoredDraft {
  slot: string;
  /** The tab that wrote it. Empty for what all of a person's tabs share. */
  tab: string;
  value?: unknown;
}

export interface StoredDrafts {
  drafts: StoredDraft[];
  /** The keys of this person's posts. A draft with one of them is a draft no longer. */
  posted: string[];
}

/** A null `value` removes the draft. */
export interface DraftChange extends StoredDraft {
  /** Another tab's draft that this one went on from. */
  replaces?: Omit<StoredDraft, "slot">;
}

export interface Limits {
  text: number;
  quote: number;
  name: number;
  commentsPerLink: number;
  writesPerMinute: number;
  /** In one comment. */
  images: number;
}

export interface ReviewState<Comment extends CommentView = CommentView> {
  id: string;
  role: "owner" | "reviewer";
  you: { id: string; name: string | null };
  /** The revision that the comments' spans refer to. Only a review that streams its changed comments has one. */
  revision?: number;
  comments: Comment[];
  limits: Limits;
  agent: AgentView;
  /** Names what is reviewed, as it is now. */
  version: string;
  signOffs: SignOff[];
  /** For the owner only. */
  sharing?: SharingView;
}

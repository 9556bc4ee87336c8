// What the share dialog is sent. Types only, so that the browser code can share them.
import type { Address } from "../../http/share.ts";
import type { TunnelOffer } from "../../http/tunnels.ts";

export interface ReviewerView {
  id: string;
  /** Null until the first post. */
  name: string | null;
  /** "elsewhere" is served by another Pi. Null for someone who has commented and whose link has ended. */
  link: "live" | "paused" | "elsewhere" | null;
  /** Null unless the link is live. */
  url: string | null;
  expiresAt: number | null;
  /** Its URL has changed, and the new one has not been opened yet. */
  reissued: boolean;
  connected: boolean;
}

export interface PausedView {
  /** Whose they are, as a phrase. */
  names: string;
  /** The address, or the tunnel's id, that they would be resumed on. */
  place: string | null;
  /** What resuming does, as a sentence. */
  resuming: string;
  /** Why the links paused, where a tunnel's death did it. */
  failure: string | null;
}

export interface SharingView {
  /** Null while this Pi is not sharing the review. */
  address: string | null;
  tunnel: TunnelOffer | null;
  listensOn: string | null;
  publicUrl: string | null;
  addresses: Address[];
  tunnels: TunnelOffer[];
  reviewers: ReviewerView[];
  /** Null unless a link is paused. */
  paused: PausedView | null;
  /** The id of another Pi process that serves the links. */
  servedBy: number | null;
}

export interface ResumedLink {
  id: string;
  name: string | null;
  url: string;
  /** The address has changed, so this is a new link that has to be sent again. */
  reissued: boolean;
}

export interface Resumed {
  links: ResumedLink[];
  /** Says which work as before, and which to send again. */
  summary: string;
}

// What the share dialog is sent. Types only, so that the browser code can share them.
import type { Address } from "../../http/share.ts";

export interface ReviewerView {
  id: string;
  /** Null until the first post. */
  name: string | null;
  /** Null for someone who has commented and whose link has ended. */
  url: string | null;
  connected: boolean;
}

export interface SharingView {
  status: "off" | "on" | "paused";
  /** Null while sharing is off. */
  address: string | null;
  listensOn: string | null;
  publicUrl: string | null;
  addresses: Address[];
  reviewers: ReviewerView[];
}

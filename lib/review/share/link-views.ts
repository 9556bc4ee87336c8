import type { Share, Via } from "../../http/share.ts";
import type { Streams } from "../../http/streams.ts";
import { describeResuming } from "./resume-via.ts";
import { namesOf } from "./sentences.ts";
import type { StoredLink } from "./stored-links.ts";
import type { PausedView, ReviewerView } from "./view.ts";

interface Sources {
  names: { id: string; name: string }[];
  stored: StoredLink[];
  share: Share | undefined;
  /** What a stored link is that `share` lacks. */
  unserved: "paused" | "elsewhere";
  reissued: ReadonlySet<string>;
  streams: Streams;
}

/** Everyone who has a link, and then everyone who has commented and has none. */
export function reviewerViews({ names, stored, share, unserved, reissued, streams }: Sources): ReviewerView[] {
  const ids = new Set([...stored, ...names].map(({ id }) => id));
  return [...ids].map((id) => {
    const expiresAt = stored.find((link) => link.id === id)?.expiresAt ?? null;
    const url = (expiresAt && share?.links.get(id)?.url) || null;
    return {
      id,
      name: names.find((one) => one.id === id)?.name ?? null,
      link: url ? "live" : expiresAt ? unserved : null,
      url,
      expiresAt,
      reissued: url !== null && reissued.has(id),
      connected: streams.count(id) > 0,
    };
  });
}

/** `via` is how they would be resumed. */
export function pausedView(reviewers: ReviewerView[], via: Via | undefined, failure?: string): PausedView | null {
  const paused = reviewers.filter(({ link }) => link === "paused");
  if (paused.length === 0) return null;
  return {
    names: namesOf(paused),
    place: via?.tunnel ?? via?.address ?? null,
    resuming: describeResuming(via),
    failure: failure ?? null,
  };
}

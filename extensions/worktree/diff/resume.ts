import { openComments } from "../../../lib/review/agent/feedback.ts";
import { commitOf, hostGit } from "../git.ts";
import type { Anchors } from "./anchors.ts";
import { type Base, labelOf } from "./base.ts";
import { CheckoutComparison } from "./checkout-comparison.ts";
import type { DiffReview } from "./review.ts";

/** Whether someone still counts on the review as it is: it has an open comment, a draft, or a link that works or can be resumed. */
export type InUse = (review: DiffReview) => boolean;

/**
 * The last review of a checkout, or a new one. The last goes on while it is in use and not finished, and while it has a
 * comment on a file that is still changed, an open one that is unsent, or a draft.
 */
export async function resumeOrBegin(
  anchors: Anchors,
  key: string,
  reviewOf: (id: string) => DiffReview,
  isInUse: InUse,
): Promise<DiffReview> {
  const last = reviewOf(anchors.latest(key) ?? anchors.begin(key));
  if (last.comments.list().length === 0 || (isInUse(last) && anchors.baseOf(last.id) !== null)) return last;
  const listing = await last.comparison.list();
  const comments = await last.placed(listing);
  const isCurrent = ({ path }: { path: string | null }): boolean => listing.files.some((file) => file.path === path);
  const goesOn =
    comments.some(isCurrent) || openComments(comments).some(({ sent }) => !sent) || last.drafts.hasUnposted();
  return goesOn ? last : reviewOf(anchors.begin(key));
}

/** Moves the review to `fresh`, unless it is in use: what has been committed since would drop out of the diff. */
export async function settleBase(anchors: Anchors, review: DiffReview, fresh: Base, isInUse: InUse): Promise<void> {
  const { comparison } = review;
  if (!(comparison instanceof CheckoutComparison)) return;
  const stored = anchors.baseOf(review.id);
  const hasMoved = stored !== null && !stored.startsWith("refs/") && stored !== (fresh.revision ?? "");
  if (hasMoved && isInUse(review) && (stored === "" || (await commitOf(hostGit(comparison.dir), stored)))) {
    return comparison.rebase({
      label: labelOf(stored),
      revision: stored || undefined,
      isGiven: fresh.isGiven,
      isKept: true,
    });
  }
  anchors.setBase(review.id, fresh.revision ?? "");
  comparison.rebase(fresh);
}

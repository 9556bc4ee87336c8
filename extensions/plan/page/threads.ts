import { type Thread as AnyThread, threadsOf } from "../../../lib/web/review/threads.ts";
import type { ReviewClient } from "../../../lib/web/review/use-review.ts";
import type { PlanComment, PlanReviewState } from "../review/view.ts";

export type Client = ReviewClient<PlanReviewState>;
export type Thread = AnyThread<PlanComment>;

/** In reading order: on the whole plan, then as their text stands, then the outdated. */
export function threadsInOrder(comments: PlanComment[]): Thread[] {
  const place = ({ first }: Thread): number => first.span?.start ?? (first.outdated ? Number.MAX_SAFE_INTEGER : -1);
  return threadsOf(comments).sort((a, b) => place(a) - place(b));
}

import type { TextComment, TextReviewState } from "../../../review/text/view.ts";
import { type Thread as AnyThread, threadsOf } from "../threads.ts";
import type { ReviewClient } from "../use-review.ts";

export type Client = ReviewClient<TextReviewState>;
export type Thread = AnyThread<TextComment>;

/** In reading order: on the whole, then as their text stands, then the outdated. */
export function threadsInOrder(client: Client): Thread[] {
  const place = ({ first }: Thread): number => first.span?.start ?? (first.outdated ? Number.MAX_SAFE_INTEGER : -1);
  return threadsOf(client).sort((a, b) => place(a) - place(b));
}

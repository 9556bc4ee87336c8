import type { Offers } from "../../lib/hub/offers.ts";
import type { Framing } from "../../lib/review/agent/compose.ts";
import { addFinishRoute, type PageServices, type Routes } from "../../lib/review/routes.ts";
import { textRoutes, textState } from "../../lib/review/text/routes.ts";
import type { DocumentReview } from "./review.ts";
import type { DocumentReviewState } from "./view.ts";

export function documentRoutes(offers: Offers, review: DocumentReview, page: PageServices): Routes {
  const framing: Framing = ({ name, hasThreads }) => {
    const { file, form } = review.document;
    const act = !file
      ? "Take this into account, and correct your answer where it was wrong."
      : form === "converted"
        ? "Make the changes that are asked for where you can edit the file or its source, and otherwise give the new wording."
        : "Make the changes that are asked for in that file, or say why not.";
    return {
      opening: [`The owner reviewed ${name}.`],
      closing: [hasThreads && page.agent.canReply ? `${act} Answer each thread with plan reply.` : act],
    };
  };
  const all = textRoutes(page, offers, review, (request) =>
    page.agent.requestChanges(
      review,
      request,
      `Review of ${review.document.file ? review.title : "an answer"}`,
      framing,
    ),
  );
  addFinishRoute(all, review);
  all.routes.get("/state", async (c) => {
    const state = await textState(page, offers, review, c.env.grant);
    const isOwner = state.role === "owner";
    // The cause may name the owner's folders.
    const failure =
      review.failure && `${isOwner ? review.failure : "The file cannot be read now."} This is how it last stood.`;
    return c.json<DocumentReviewState>({
      ...state,
      noun: review.noun,
      isPlain: review.document.form === "plain",
      warning: failure ?? review.warning,
    });
  });
  return all;
}

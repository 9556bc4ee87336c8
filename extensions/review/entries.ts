export const COMMENTS_MESSAGE = "belay-review-comments";

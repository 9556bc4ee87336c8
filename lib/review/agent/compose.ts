import type { Message } from "../../pi/keep-in-context.ts";
import type { Notices } from "../../terminal/notices.ts";
import { count, joinPresent } from "../../text/format.ts";
import type { Review } from "../review.ts";
import type { CommentView } from "../view.ts";
import { type Choice, describeThreads } from "./feedback.ts";

const SHARED = "Colleagues may read the threads, so quote no secret there, and nothing from a file that may hold one.";

/** What the owner has chosen to send. It becomes text only when it is delivered. */
export interface Feedback {
  note: string;
  choices: Choice[];
}

/** What stands before and after the threads. `name` is what is reviewed, as it is now. */
export type Framing = (about: { name: string; hasThreads: boolean; hasNote: boolean }) => {
  opening: (string | false)[];
  closing: (string | false)[];
};

export interface Composed {
  text: string;
  /** The text with its screenshots, for Pi's model. */
  content: Message["content"];
  chosen: CommentView[];
}

/** The feedback as the review stands now. Nothing if all of its comments have been taken back since. */
export async function compose(
  notices: Notices,
  review: Review,
  { note, choices }: Feedback,
  framing: Framing,
): Promise<Composed | undefined> {
  const { name, comments, placeOf } = await review.read();
  const wanted = new Map(choices.map(({ id, edits }) => [id, edits]));
  const settled = new Set(
    choices.flatMap(({ id, isOpen }) => (isOpen && review.comments.threadOf(id).resolved ? id : [])),
  );
  const left = comments.filter(({ id, deleted }) => wanted.has(id) && !deleted && !settled.has(id));
  // The owner has read their own new wording, but not a colleague's.
  const chosen = left.filter(({ id, edits, role }) => role === "owner" || edits === wanted.get(id));
  if (chosen.length < left.length) {
    notices.notify(`Not sent, because edited meanwhile: ${count(left.length - chosen.length, "comment")}.`);
  }
  if (choices.length > 0 && chosen.length === 0 && !note) return undefined;

  const handleOf = (id: string): string => review.comments.handleOf(id);
  const threads = describeThreads({ comments, chosen, noun: review.noun, placeOf, handleOf });
  const { opening, closing } = framing({ name, hasThreads: threads.length > 0, hasNote: note !== "" });
  const text = joinPresent("\n\n", [
    ...opening,
    note && `The owner's note:\n${note}`,
    ...threads,
    threads.length > 0 && SHARED,
    ...closing,
  ]);
  const images = chosen.flatMap((comment) => comment.images).flatMap((id) => review.images.get(id) ?? []);
  const pictures = images.map(({ mimeType, data }) => ({ type: "image" as const, mimeType, data }));
  return { text, chosen, content: pictures.length > 0 ? [{ type: "text", text }, ...pictures] : text };
}

import { useRef, useState } from "preact/hooks";
import type { SharingView } from "../../review/share/view.ts";
import type { CommentView, ReviewState } from "../../review/view.ts";
import { type Failure, get, post } from "../api.ts";
import { type Connection, useLive } from "../use-live.ts";

/** A review as the page's components see it. */
export interface ReviewClient<State extends ReviewState = ReviewState> {
  state: State;
  /** What is reviewed, as a sentence names it: "plan" or "diff". */
  subject: string;
  ended: boolean;
  /** Posts to a route. While the stream is down it also fetches the state, so that the effect shows. */
  send<Answer>(route: string, body?: object): Promise<Answer>;
  /** A draft's storage key, which differs for each review and each person. */
  draftKey(slot: string): string;
}

interface Update {
  revision: number;
  comments: CommentView[];
}

/** The page's copy of the review: fetched whole, then kept current by the stream. */
class ReviewCache {
  state: ReviewState | undefined;
  failure: Failure | undefined;
  readonly #onChange: () => void;
  /** Updates that came while a fetch was on its way, and that its answer may lack. */
  #updatesDuringFetch: Update[] | undefined;
  #stale = false;
  #sharingFetches = 0;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  async sync(): Promise<void> {
    this.#stale = this.#updatesDuringFetch !== undefined;
    if (this.#stale) return;
    this.#updatesDuringFetch = [];
    try {
      const fetched = await get<ReviewState>("state");
      this.state = this.#updatesDuringFetch.reduce(applyUpdate, fetched);
      this.failure = undefined;
    } catch (failure) {
      this.failure = failure as Failure;
    }
    this.#updatesDuringFetch = undefined;
    this.#onChange();
    if (this.#stale) await this.sync();
  }

  update(update: Update): void {
    this.#updatesDuringFetch?.push(update);
    if (!this.state) return;
    // Its spans refer to another revision than the one that is shown.
    if (update.revision !== this.state.revision) void this.sync();
    this.state = applyUpdate(this.state, update);
    this.#onChange();
  }

  async syncSharing(): Promise<void> {
    if (this.#updatesDuringFetch) this.#stale = true;
    const fetchNumber = ++this.#sharingFetches;
    const sharing = await get<SharingView>("share").catch(() => undefined);
    if (!sharing || !this.state || fetchNumber !== this.#sharingFetches) return;
    this.state = { ...this.state, sharing };
    this.#onChange();
  }
}

function applyUpdate(state: ReviewState, { revision, comments }: Update): ReviewState {
  if (revision !== state.revision) return state;
  const byId = new Map([...state.comments, ...comments].map((comment) => [comment.id, comment]));
  const name = state.you.name ?? comments.find(({ authorId }) => authorId === state.you.id)?.author ?? null;
  return { ...state, comments: [...byId.values()], you: { ...state.you, name } };
}

export function useReview<State extends ReviewState>(
  subject: string,
): { client?: ReviewClient<State>; connection: Connection; failure?: Failure } {
  const [, redraw] = useState({});
  const [cache] = useState(() => new ReviewCache(() => redraw({})));
  const connection = useLive({
    sync: () => cache.sync(),
    events: {
      review: () => cache.sync(),
      sharing: () => cache.syncSharing(),
      comments: (update: Update) => cache.update(update),
    },
  });
  const streamIsDown = useRef(true);
  streamIsDown.current = connection.state !== "live" && connection.state !== "ended";
  const { state, failure } = cache;
  if (!state) return { connection, failure };

  const send = async <Answer>(route: string, body?: object): Promise<Answer> => {
    const answer = await post<Answer>(route, body);
    if (streamIsDown.current) await cache.sync();
    return answer;
  };
  const draftKey = (slot: string): string => `belay:${subject}:${state.id}:${state.you.id}:${slot}`;
  return {
    connection,
    client: { state: state as State, subject, send, draftKey, ended: connection.state === "ended" },
  };
}

/** The ways in which any review can end, to follow "This review has ended:". */
export function whyEnded(reason: string): string {
  if (reason === "revoked") return "the owner closed this link.";
  return reason === "shutdown" ? "its Pi session closed or was reloaded." : "its link no longer works.";
}

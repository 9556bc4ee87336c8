import { useRef, useState } from "preact/hooks";
import type { SharingView } from "../../review/share/view.ts";
import type { AgentView, CommentView, ReviewState, StoredDrafts } from "../../review/view.ts";
import { type Failure, get, post } from "../api.ts";
import { type Connection, useLive } from "../use-live.ts";
import { DraftStore } from "./drafts.ts";

/** A review as the page's components see it. */
export interface ReviewClient<State extends ReviewState = ReviewState> {
  state: State;
  /** What is reviewed, as a sentence names it. */
  subject: string;
  ended: boolean;
  /** Posts to a route. While the stream is down it also fetches the state, so that the effect shows. */
  send<Answer>(route: string, body?: object): Promise<Answer>;
  /** Whether the page hears of changes now. */
  isLive: boolean;
  drafts: DraftStore;
}

interface Update {
  revision: number;
  comments: CommentView[];
}

/** The page's copy of the review: fetched whole, then kept current by the stream. */
class ReviewCache {
  state: ReviewState | undefined;
  failure: Failure | undefined;
  drafts: DraftStore | undefined;
  readonly #subject: string;
  readonly #onChange: () => void;
  /** Updates that came while a fetch was on its way, and that its answer may lack. */
  #updatesDuringFetch: Update[] | undefined;
  #stale = false;
  #sharingFetches = 0;

  constructor(subject: string, onChange: () => void) {
    this.#subject = subject;
    this.#onChange = onChange;
  }

  async sync(): Promise<void> {
    this.#stale = this.#updatesDuringFetch !== undefined;
    if (this.#stale) return;
    this.#updatesDuringFetch = [];
    try {
      const [fetched, stored] = await Promise.all([
        get<ReviewState>("state"),
        this.drafts ? undefined : get<StoredDrafts>("drafts"),
      ]);
      const prefix = `belay:${this.#subject}:${fetched.id}:${fetched.you.id}:`;
      this.drafts ??= await DraftStore.open(prefix, stored ?? { drafts: [], posted: [] }, this.#onChange);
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

  setAgent(agent: AgentView): void {
    if (this.#updatesDuringFetch) this.#stale = true;
    if (this.state) this.state = { ...this.state, agent };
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
  const [cache] = useState(() => new ReviewCache(subject, () => redraw({})));
  const connection = useLive({
    sync: () => {
      cache.drafts?.retry();
      void cache.sync();
    },
    events: {
      review: () => cache.sync(),
      agent: (agent: AgentView) => cache.setAgent(agent),
      sharing: () => cache.syncSharing(),
      comments: (update: Update) => cache.update(update),
    },
  });
  const streamIsDown = useRef(true);
  streamIsDown.current = connection.state !== "live" && connection.state !== "ended";
  const { state, failure, drafts } = cache;
  if (!state || !drafts) return { connection, failure };

  const send = async <Answer>(route: string, body?: object): Promise<Answer> => {
    const answer = await post<Answer>(route, body);
    if (streamIsDown.current) await cache.sync();
    return answer;
  };
  return {
    connection,
    client: {
      state: state as State,
      subject,
      send,
      drafts,
      isLive: connection.state === "live",
      ended: connection.state === "ended",
    },
  };
}

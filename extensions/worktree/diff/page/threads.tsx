import type { JSX } from "preact";
import { Composer, type Draft } from "../../../../lib/web/review/composer.tsx";
import { useDraft } from "../../../../lib/web/review/drafts.ts";
import { askAgent, canAsk, ThreadCard } from "../../../../lib/web/review/thread-card.tsx";
import type { Thread as AnyThread } from "../../../../lib/web/review/threads.ts";
import type { ReviewClient } from "../../../../lib/web/review/use-review.ts";
import type { DiffComment, DiffReviewState, Lines } from "../view.ts";

export type Client = ReviewClient<DiffReviewState>;
export type Thread = AnyThread<DiffComment>;

/** What a comment is being written on: a file, or lines of one version of it. */
export interface Target extends Partial<Lines> {
  version?: string;
  /** The text of the last line, by which it is found again while the agent edits. */
  last?: string;
}

const EMPTY: Draft = { kind: "comment", text: "" };

export function nameOf({ side, start, end }: Partial<Lines>): string {
  return `${side === "before" ? "old " : ""}${start === end ? `line ${start}` : `lines ${start}–${end}`}`;
}

export function Card({ client, thread, activeId }: { client: Client; thread: Thread; activeId?: string }): JSX.Element {
  const { id, author, text, lines, quote, outdated, resolved } = thread.first;
  const card = (
    <ThreadCard client={client} thread={thread} active={id === activeId}>
      {(outdated || (lines && lines.start !== lines.end)) && (
        <div class="byline row muted">
          {lines && `On ${nameOf(lines)}`}
          {outdated && <span class="badge warning">{lines ? "changed since" : "outdated"}</span>}
        </div>
      )}
      {outdated && quote && <pre class="quote">{quote}</pre>}
    </ThreadCard>
  );
  if (!resolved) return card;
  return (
    <details class="resolved">
      <summary class="one-line">
        Resolved · <bdi>{author}</bdi>: {text}
      </summary>
      {card}
    </details>
  );
}

interface Props {
  client: Client;
  /** Absent for a comment on the whole diff. */
  path?: string;
  target?: Target;
  onDone?(): void;
}

/** The draft stays in this component, so that typing does not redraw the diff. */
export function NewComment({ client, path, target = {}, onDone }: Props): JSX.Element {
  const [draft = EMPTY, setDraft] = useDraft<Draft>(client, `new:${path ?? ""}`);
  const done = (): void => {
    setDraft(undefined);
    onDone?.();
  };
  const post = (fields: Draft): Promise<{ id: string }> =>
    client.send("comments", { ...fields, ...target, last: undefined, path });
  const subject = target.start ? nameOf(target) : path ? "this file" : "the whole diff";
  return (
    <div class="new-comment">
      <Composer
        client={client}
        draft={draft}
        label={`Comment on ${subject}`}
        submitLabel="Comment"
        onChange={setDraft}
        onSubmit={(fields) => post(fields).then(done)}
        onAsk={
          canAsk(client)
            ? (fields) =>
                post(fields)
                  .then(({ id }) => askAgent(client, id))
                  .then(done)
            : undefined
        }
        onDiscard={path || draft.text ? done : undefined}
      />
    </div>
  );
}

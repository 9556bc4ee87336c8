import type { JSX, RefObject } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { CommentKind, Span } from "../../../review/view.ts";
import { randomId } from "../../random-id.ts";
import { Composer, type Draft, focusComposer } from "../composer.tsx";
import { useDraft } from "../drafts.ts";
import { askAgent, canAsk } from "../thread-card.tsx";
import type { Selected } from "./text-map.ts";
import type { Client } from "./threads.ts";

interface NewDraft extends Draft, Partial<Selected> {
  revision?: number;
}

/** `cited` is text selected outside the rendered text, where no thread can be attached. */
export type Propose = (kind: CommentKind, selected: Selected | undefined, cited?: string) => void;

interface Props {
  client: Client;
  /** Filled in here. The draft stays in this component, so that typing does not redraw the page. */
  propose: RefObject<Propose | null>;
  onTarget(span: Span | undefined): void;
  onPosted(id: string): void;
}

const EMPTY: NewDraft = { kind: "comment", text: "" };
const SUBMIT_LABELS = { comment: "Comment", replace: "Suggest", strike: "Strike" };

/** What the person has written in a draft. A replacement starts as a copy of the quote. */
function typedIn({ text, replacement, quote, seen = quote }: NewDraft): string {
  return [replacement !== seen && replacement, text].filter(Boolean).join("\n");
}

export function NewComment({ client, propose, onTarget, onPosted }: Props): JSX.Element {
  const { revision } = client.state;
  const [draft = EMPTY, setDraft] = useDraft<NewDraft>(client, "new");
  const [otherDrafts = [], setOtherDrafts] = useDraft<NewDraft[]>(client, "aside");
  const { start, end, quote } = draft;

  /** Puts `next` in the form in place of `from`. Any other draft with words in it is set aside, with its own quote. */
  const switchTo = (next: NewDraft, from: NewDraft | undefined): void => {
    const others = [draft, ...otherDrafts].filter((one) => one !== from && (typedIn(one).trim() || one.images?.length));
    setOtherDrafts(others.length > 0 ? others : undefined);
    setDraft(next);
    focusComposer(".new-comment");
  };
  propose.current = (kind, selected, cited) => {
    if (!selected && !cited) return focusComposer(".new-comment");
    const isSame = (one: NewDraft): boolean =>
      one.quote === selected?.quote && (!selected || (one.start === selected.start && one.revision === revision));
    const existing = [draft, ...otherDrafts].find(isSame);
    const own = existing ?? EMPTY;
    const words = {
      comment: { text: [typedIn(own), cited && `${cited.replace(/^/gm, "> ")}\n`].filter(Boolean).join("\n") },
      strike: { text: typedIn(own) },
      replace: { text: own.text, replacement: own.replacement ?? selected?.seen ?? selected?.quote },
    }[kind];
    switchTo({ ...selected, ...words, images: own.images, kind, revision, key: randomId() }, existing);
  };
  useEffect(() => {
    onTarget(start !== undefined && end !== undefined && draft.revision === revision ? { start, end } : undefined);
  }, [start, end, draft.revision, revision]);

  const latest = useRef({ draft, otherDrafts });
  latest.current = { draft, otherDrafts };
  const submit = async (fields: NewDraft, asks = false): Promise<void> => {
    const { id } = await client.send<{ id: string }>("comments", fields);
    if (asks) await askAgent(client, id);
    // Another draft may have been put in the form while this one was being posted.
    const { draft: current, otherDrafts: others } = latest.current;
    if (current.key !== fields.key) return setOtherDrafts(others.filter(({ key }) => key !== fields.key));
    setDraft(undefined);
    onPosted(id);
  };

  return (
    <div class="new-comment">
      <Composer
        client={client}
        draft={draft}
        label={quote ? "Comment on this text" : `Comment on the whole ${client.subject}`}
        submitLabel={SUBMIT_LABELS[draft.kind]}
        onChange={setDraft}
        onSubmit={(fields) => submit(fields)}
        onAsk={canAsk(client) && draft.kind === "comment" ? (fields) => submit(fields, true) : undefined}
        onDiscard={quote || draft.text || draft.images?.length ? () => setDraft(undefined) : undefined}
      >
        {quote && <div class={`quote ${draft.kind}`}>{draft.seen ?? quote}</div>}
      </Composer>
      {otherDrafts.length > 0 && (
        <ul class="drafts plain-list" aria-label="Unsent drafts">
          {otherDrafts.map((one) => (
            <li key={one.key}>
              <button
                type="button"
                class="quiet one-line"
                title="Go on with this draft"
                onClick={() => switchTo(one, one)}
              >
                <b>Draft:</b> {typedIn(one)}
                <br />
                on {one.quote ? <q>{one.seen ?? one.quote}</q> : `the whole ${client.subject}`}
              </button>
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}

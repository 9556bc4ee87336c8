import type { JSX, RefObject } from "preact";
import { useEffect } from "preact/hooks";
import { useStored } from "../../../lib/web/use-stored.ts";
import type { CommentKind, Span } from "../review/view.ts";
import { Composer, type Draft, focusComposer, newKey } from "./composer.tsx";
import type { Selected } from "./text-map.ts";
import type { Session } from "./use-review.ts";

interface NewDraft extends Draft, Partial<Selected> {
  revision?: number;
}

export type Propose = (kind: CommentKind, selected: Selected | undefined) => void;

interface Props {
  session: Session;
  /** Filled in here. The draft stays in this component, so that typing does not redraw the page. */
  propose: RefObject<Propose | null>;
  onTarget(span: Span | undefined): void;
  onPosted(id: string): void;
}

const EMPTY: NewDraft = { kind: "comment", text: "" };
const SUBMIT_LABELS = { comment: "Comment", replace: "Suggest", strike: "Strike" };

export function NewComment({ session, propose, onTarget, onPosted }: Props): JSX.Element {
  const { revision } = session.state;
  const [draft = EMPTY, setDraft] = useStored<NewDraft>(session.draftKey("new"));
  const { start, end, quote } = draft;

  // What was typed is kept when the comment is pointed at other text.
  propose.current = (kind, selected) => {
    if (selected) {
      const typed = draft.replacement !== draft.quote ? draft.replacement : undefined;
      const replacement = kind === "replace" ? (typed ?? selected.quote) : undefined;
      const text = kind === "replace" ? draft.text : [typed, draft.text].filter(Boolean).join("\n");
      setDraft({ ...selected, kind, text, replacement, revision, key: newKey() });
    }
    focusComposer(".new-comment");
  };
  useEffect(() => {
    onTarget(start !== undefined && end !== undefined && draft.revision === revision ? { start, end } : undefined);
  }, [start, end, draft.revision, revision]);

  const submit = async (fields: NewDraft): Promise<void> => {
    const { id } = await session.send<{ id: string }>("comments", fields);
    setDraft(undefined);
    onPosted(id);
  };

  return (
    <div class="new-comment">
      <Composer
        session={session}
        draft={draft}
        label={quote ? "Comment on this text" : "Comment on the whole plan"}
        submitLabel={SUBMIT_LABELS[draft.kind]}
        onChange={setDraft}
        onSubmit={submit}
        onDiscard={quote || draft.text ? () => setDraft(undefined) : undefined}
      >
        {quote && <div class={`quote ${draft.kind}`}>{quote}</div>}
      </Composer>
    </div>
  );
}

import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { StoredDraft } from "../../review/view.ts";
import type { Draft } from "./composer.tsx";
import type { ReviewClient } from "./use-review.ts";

const NOTES = ["changes", "approve"];

/** What a draft says, with what it is about. A replacement starts as a copy of its quote. */
function wordsOf({ slot, value }: StoredDraft): string[] {
  if (typeof value === "string") return value.trim() ? [value.trim()] : [];
  return [value].flat().flatMap((one) => {
    const { kind, text = "", replacement, quote, images = [] } = (one ?? {}) as Partial<Draft & { quote: string }>;
    const proposal = {
      comment: "",
      strike: "Remove it.",
      replace: replacement !== quote && `Replace it with: ${replacement}`,
    };
    const words = [
      kind && proposal[kind],
      text.trim(),
      images.length > 0 && "(a screenshot, which a note cannot carry)",
    ]
      .filter(Boolean)
      .join(" ");
    const about = quote ? `"${quote.length > 200 ? `${quote.slice(0, 200)}…` : quote}"` : /^new:(.+)/s.exec(slot)?.[1];
    return kind && words ? `${about ? `On ${about}: ` : ""}${words}` : [];
  });
}

/** The comments that the person has typed, in any tab, and not posted. So is the note of another dialog than `slot`'s. What `note` holds is left out. */
export function useUnposted({ drafts }: ReviewClient, slot: string, note: string): string[] {
  const [all, setAll] = useState(() => drafts.own());
  useEffect(() => {
    drafts.all().then(
      (stored) => setAll([...drafts.own(), ...stored]),
      () => {},
    );
  }, []);
  return [
    ...new Set(
      all
        .filter((draft) => draft.slot !== slot && (typeof draft.value !== "string" || NOTES.includes(draft.slot)))
        .flatMap(wordsOf),
    ),
  ].filter((words) => !note.includes(words));
}

interface Props {
  unposted: string[];
  note: string;
  onNote(note: string): void;
}

export function UnpostedWarning({ unposted, note, onNote }: Props): JSX.Element | null {
  if (unposted.length === 0) return null;
  const isOne = unposted.length === 1;
  return (
    <div class="callout warning stack unposted" role="alert">
      <p>
        You have typed {isOne ? "a comment" : `${unposted.length} comments`} and not posted {isOne ? "it" : "them"}:
      </p>
      {unposted.slice(0, 3).map((words) => (
        <q key={words} class="one-line" dir="auto">
          {words}
        </q>
      ))}
      <div class="row">
        <button type="button" onClick={() => onNote([note.trim(), ...unposted].filter(Boolean).join("\n\n"))}>
          Add {isOne ? "it" : "them"} to the note
        </button>
      </div>
    </div>
  );
}

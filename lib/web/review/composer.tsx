import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { CommentKind } from "../../review/view.ts";
import { FailureText } from "../frame.tsx";
import { useAction } from "../use-action.ts";
import { useStored } from "../use-stored.ts";
import type { ReviewClient } from "./use-review.ts";

export interface Draft {
  kind: CommentKind;
  text: string;
  replacement?: string;
  /** Changes with every edit, so that sending it again after a lost answer does not post it twice. */
  key?: string;
}

interface Props<Fields extends Draft> {
  client: ReviewClient;
  draft: Fields;
  label: string;
  submitLabel: string;
  onChange(draft: Fields): void;
  onSubmit(fields: Fields & { name?: string }): Promise<unknown>;
  /** Absent when there is nothing to throw away. */
  onDiscard?(): void;
  children?: ComponentChildren;
}

/** Enter posts, but not the Enter that picks a candidate in an input method, and not on a touch keyboard. */
function isSubmitKey(event: KeyboardEvent): boolean {
  // Safari ends the composition before the key goes down, and only the key code still tells.
  if (event.key !== "Enter" || event.isComposing || event.keyCode === 229) return false;
  return event.ctrlKey || event.metaKey || (!event.shiftKey && !matchMedia("(pointer: coarse)").matches);
}

/** The form for a new comment, a reply or an edit. */
export function Composer<Fields extends Draft>(props: Props<Fields>): JSX.Element {
  const { client, draft, label, submitLabel, onChange, onSubmit, onDiscard, children } = props;
  const { you, limits } = client.state;
  const [name = "", setName] = useStored<string>("belay:name");
  const { busy, failure, run } = useAction();
  const ready = { comment: draft.text, replace: draft.replacement, strike: "yes" }[draft.kind]?.trim();
  const over = Math.max(draft.text.length, draft.replacement?.length ?? 0) - limits.text;

  const nameField = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (failure?.code === "name") nameField.current?.focus();
  }, [failure]);

  const submit = (event: Event): void => {
    event.preventDefault();
    if (ready && !client.ended) run(() => onSubmit({ ...draft, name: you.name ? undefined : name }));
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (isSubmitKey(event)) submit(event);
    // The draft stays; only the focus leaves, so that the page's keys work again.
    else if (event.key === "Escape" && !event.isComposing) (event.target as HTMLElement).blur();
    // A text field would submit its form by itself.
    else if (event.key === "Enter" && event.target instanceof HTMLInputElement && event.keyCode === 229)
      event.preventDefault();
  };
  const field = (name: "text" | "replacement", text: string): JSX.Element => (
    <textarea
      key={name}
      name={name}
      dir="auto"
      aria-label={text}
      placeholder={text}
      value={draft[name] ?? ""}
      readOnly={busy}
      onKeyDown={onKeyDown}
      onInput={({ currentTarget }) => onChange({ ...draft, [name]: currentTarget.value, key: newKey() })}
    />
  );

  return (
    <form class="composer stack" onSubmit={submit}>
      {children}
      {draft.kind === "replace" && field("replacement", "Replace it with")}
      {field("text", draft.kind === "comment" ? label : "Why? (optional)")}
      {over > 0 && (
        <p class="failure">Too long by {over === 1 ? "one character" : `${over.toLocaleString()} characters`}.</p>
      )}
      <FailureText failure={failure} />
      <div class="row end">
        {!you.name && (
          <input
            ref={nameField}
            type="text"
            class="grow"
            size={8}
            aria-label="Your name"
            placeholder="Your name"
            autocomplete="name"
            maxLength={limits.name}
            value={name}
            onKeyDown={onKeyDown}
            onInput={({ currentTarget }) => setName(currentTarget.value)}
          />
        )}
        {onDiscard && (
          <button type="button" class="quiet" onClick={onDiscard}>
            Discard
          </button>
        )}
        <button type="submit" disabled={!ready || client.ended}>
          {submitLabel}
        </button>
      </div>
    </form>
  );
}

/** Not `randomUUID`, which a link over plain HTTP does not have. */
export function newKey(): string {
  return crypto.getRandomValues(new Uint32Array(3)).join("-");
}

/** Puts the caret at the end of the first field in `selector`, as soon as that has been drawn. */
export function focusComposer(selector: string): void {
  // Preact draws in a microtask that is queued already. Waiting for a frame would drop the keys typed before it.
  queueMicrotask(() => {
    const field = document.querySelector<HTMLTextAreaElement>(`${selector} textarea`);
    field?.focus();
    field?.setSelectionRange(field.name === "replacement" ? 0 : field.value.length, field.value.length);
  });
}

import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { CommentKind } from "../../review/view.ts";
import { Failure } from "../api.ts";
import { FailureText } from "../frame.tsx";
import { randomId } from "../random-id.ts";
import { useAction } from "../use-action.ts";
import { useStored } from "../use-stored.ts";
import { encodeScreenshot, Screenshots } from "./screenshots.tsx";
import type { ReviewClient } from "./use-review.ts";

export interface Draft {
  kind: CommentKind;
  text: string;
  replacement?: string;
  /** The ids of its screenshots. */
  images?: string[];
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
  /** It changes a comment that is posted, and takes no screenshot. */
  isEdit?: boolean;
  /** Posts it and puts its thread to the agent. Absent where nothing can be asked. */
  onAsk?(fields: Fields): Promise<unknown>;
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
  const { client, draft, label, submitLabel, onChange, onSubmit, onAsk, onDiscard, isEdit, children } = props;
  const { you, limits, role } = client.state;
  const { images = [] } = draft;
  const [name = "", setName] = useStored<string>("belay:name");
  const { busy, failure, run } = useAction();
  const upload = useAction();
  const ready = { comment: draft.text.trim() || images[0], replace: draft.replacement?.trim(), strike: "yes" }[
    draft.kind
  ];
  const over = Math.max(draft.text.length, draft.replacement?.length ?? 0) - limits.text;

  const nameField = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (failure?.code === "name") nameField.current?.focus();
  }, [failure]);

  const send = (post: () => Promise<unknown>): void => {
    if (ready && !client.ended && !upload.busy) run(post);
  };
  const submit = (event: Event): void => {
    event.preventDefault();
    send(() => onSubmit({ ...draft, name: you.name ? undefined : name }));
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (isSubmitKey(event)) submit(event);
    // The draft stays; only the focus leaves, so that the page's keys work again.
    else if (event.key === "Escape" && !event.isComposing) (event.target as HTMLElement).blur();
    // A text field would submit its form by itself.
    else if (event.key === "Enter" && event.target instanceof HTMLInputElement && event.keyCode === 229)
      event.preventDefault();
  };
  const takeFiles = (event: Event, files: FileList | undefined): void => {
    const pictures = [...(files ?? [])].filter(({ type }) => type.startsWith("image/"));
    if (pictures.length === 0) return;
    event.preventDefault();
    upload.run(async () => {
      if (role !== "owner") throw new Failure("Only the owner can add a screenshot.");
      if (isEdit) throw new Failure("Add a screenshot in a reply.");
      if (images.length + pictures.length > limits.images)
        throw new Failure(`A comment may have ${limits.images} screenshots.`);
      const added: string[] = [];
      for (const picture of pictures) {
        added.push((await client.send<{ id: string }>("images", { data: await encodeScreenshot(picture) })).id);
      }
      onChange({ ...latest.current, images: [...(latest.current.images ?? []), ...added], key: randomId() });
    });
  };
  // Typing goes on while a screenshot is on its way.
  const latest = useRef(draft);
  latest.current = draft;
  const field = (name: "text" | "replacement", text: string): JSX.Element => (
    <textarea
      key={name}
      name={name}
      dir="auto"
      aria-label={text}
      placeholder={text}
      value={draft[name] ?? ""}
      // Once the review has ended, nothing would keep what is typed.
      readOnly={busy || client.ended}
      onKeyDown={onKeyDown}
      // A spreadsheet puts a picture of the cells beside their text.
      onPaste={(event) => event.clipboardData?.getData("text/plain") || takeFiles(event, event.clipboardData?.files)}
      onDrop={(event) => takeFiles(event, event.dataTransfer?.files)}
      onInput={({ currentTarget }) => onChange({ ...draft, [name]: currentTarget.value, key: randomId() })}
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
      <Screenshots
        ids={images}
        onRemove={
          isEdit
            ? undefined
            : (id) => onChange({ ...draft, images: images.filter((one) => one !== id), key: randomId() })
        }
      />
      {upload.busy && (
        <p class="muted" role="status">
          Adding the screenshot…
        </p>
      )}
      <FailureText failure={failure ?? upload.failure} />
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
        {onAsk && ready && !client.ended && (
          <button
            type="button"
            title="Post this, and have the agent answer it now"
            onClick={() => send(() => onAsk(draft))}
          >
            Ask agent
          </button>
        )}
        <button type="submit" disabled={!ready || client.ended || upload.busy}>
          {submitLabel}
        </button>
      </div>
    </form>
  );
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

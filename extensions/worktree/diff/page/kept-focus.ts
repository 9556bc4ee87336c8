import { useLayoutEffect } from "preact/hooks";

/** After this long without a key, the person has noticed that their box is gone. */
const PAUSE_MS = 2000;

/** The field that was being typed in when a render took it away. */
let lost: { box: string; label: string; name: string; caret: [number | null, number | null]; at: number } | undefined;

function isField(element: Element | null | undefined): element is HTMLTextAreaElement | HTMLInputElement {
  return element instanceof HTMLTextAreaElement || (element instanceof HTMLInputElement && element.type === "text");
}

function forget(): void {
  lost = undefined;
}

// Until the box is back, which it may never be, letters that were meant for it must not run the page's shortcuts.
addEventListener(
  "keydown",
  (event) => {
    if (!lost || event.key === "Escape" || Date.now() - lost.at > PAUSE_MS) return forget();
    lost.at = Date.now();
    event.stopImmediatePropagation();
  },
  { capture: true },
);
addEventListener("pointerdown", forget, { capture: true });
addEventListener("focusin", forget);

/** Gives the focus and the caret back to a comment box that is made again, as when its thread is outdated or its file moves. */
export function useKeptFocus(): void {
  const field = document.activeElement;
  // One that is read-only is being posted, and is meant to go.
  const box = isField(field) && !field.readOnly && field.closest(".composer")?.parentElement?.closest("[id]");
  const typing: typeof lost = box
    ? {
        box: box.id,
        label: field.getAttribute("aria-label") ?? "",
        name: field.name,
        caret: [field.selectionStart, field.selectionEnd],
        at: Date.now(),
      }
    : undefined;
  useLayoutEffect(() => {
    if (document.activeElement !== document.body) return;
    lost = typing ?? lost;
    if (!lost) return;
    const { box, label, name, caret } = lost;
    const place = document.getElementById(box);
    // The label of a new comment names its lines, which may have moved.
    const byName = name && place?.matches(".new-comment");
    const again = place?.querySelector(byName ? `[name=${name}]` : `.composer [aria-label="${CSS.escape(label)}"]`);
    if (!isField(again)) return;
    again.focus();
    again.setSelectionRange(...caret);
  });
}

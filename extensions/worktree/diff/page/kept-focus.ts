import { useLayoutEffect } from "preact/hooks";

/**
 * Gives the focus and the caret back to a comment box that this render has moved or made again, as when its thread becomes
 * outdated. Otherwise the next letters would be the page's shortcuts.
 */
export function useKeptFocus(): void {
  const field = document.activeElement;
  const isField = field instanceof HTMLTextAreaElement || (field instanceof HTMLInputElement && field.type === "text");
  const box = isField ? field.closest(".composer")?.parentElement?.closest("[id]") : undefined;
  const caret = isField ? ([field.selectionStart, field.selectionEnd] as const) : undefined;
  useLayoutEffect(() => {
    if (!box || !caret || document.activeElement !== document.body) return;
    const selector = `.composer [aria-label="${CSS.escape(field?.getAttribute("aria-label") ?? "")}"]`;
    const again = field?.isConnected ? field : document.getElementById(box.id)?.querySelector(selector);
    if (!(again instanceof HTMLTextAreaElement || again instanceof HTMLInputElement)) return;
    again.focus();
    again.setSelectionRange(...caret);
  });
}

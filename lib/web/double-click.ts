const CONTROLS = "button, a, label, input, summary";

/**
 * Makes a double click, or a held Enter, act on one control only. The first press can put another control under the
 * pointer, such as a confirmation or the next row's button. Returns the function that undoes this.
 */
export function guardDoubleClicks(): () => void {
  const stop = new AbortController();
  const options = { capture: true, signal: stop.signal };
  let first: { control: Element | null; label: string | undefined } | undefined;

  const onClick = (event: MouseEvent): void => {
    const target = event.target as Element;
    // A label passes its click on to its input, and the two are one control.
    const control = target.closest("label") ?? target.closest(CONTROLS);
    if (event.detail <= 1) first = { control, label: control?.textContent };
    else if (control && (control !== first?.control || control.textContent !== first.label)) {
      event.preventDefault();
      event.stopPropagation();
    }
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.repeat && event.key === "Enter" && event.target instanceof HTMLButtonElement) event.preventDefault();
  };
  document.addEventListener("click", onClick, options);
  document.addEventListener("keydown", onKeyDown, options);
  return () => stop.abort();
}

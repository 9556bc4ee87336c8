import type { Lines } from "../view.ts";

// Picked lines are marked in the DOM, because redrawing ten thousand lines for each step would lag.

let anchor: HTMLElement | undefined;
let focus: HTMLElement | undefined;

function rowsOf(file: Element): HTMLElement[] {
  return [...file.querySelectorAll<HTMLElement>(".diff-line")];
}

/** From the anchor to the focus. In the split view, only those in the anchor's column. */
function pickedRows(): HTMLElement[] {
  const file = anchor?.closest(".file");
  if (!file || !anchor?.isConnected || !focus?.isConnected) return [];
  const rows = rowsOf(file);
  const [from = 0, to = 0] = [rows.indexOf(anchor), rows.indexOf(focus)].sort((one, other) => one - other);
  const column = (row: HTMLElement): boolean =>
    row.parentElement?.matches(".diff-pair") === true && !row.previousElementSibling;
  const isLeft = column(anchor);
  return rows.slice(from, to + 1).filter((row) => column(row) === isLeft);
}

export function pick(row: HTMLElement | undefined, extend = false): void {
  if (!extend || !anchor?.isConnected || anchor.closest(".file") !== row?.closest(".file")) anchor = row;
  focus = row;
  for (const old of document.querySelectorAll("[data-picked]")) old.removeAttribute("data-picked");
  for (const each of pickedRows()) each.setAttribute("data-picked", "");
}

/** Moves the pick by one line, starting at the first change of `file` that is in view. */
export function step(file: Element | null, by: number, extend: boolean): void {
  const rows = file ? rowsOf(file) : [];
  const top = file?.querySelector("header")?.getBoundingClientRect().bottom ?? 0;
  const row =
    focus && file?.contains(focus)
      ? (rows[rows.indexOf(focus) + by] ?? focus)
      : (rows.find((each) => !each.matches(".same") && each.getBoundingClientRect().bottom > top) ?? rows[0]);
  pick(row, extend);
  row?.scrollIntoView({ block: "nearest" });
}

/** The lines that are picked in `file`. Their numbers are the new file's, unless all are removed ones. */
export function pickedIn(file: Element): (Lines & { last: string }) | undefined {
  const rows = pickedRows().filter((row) => file.contains(row));
  const isOld = rows[0]?.matches(".diff-pair > :first-child") && rows.some((row) => row.matches(".removed"));
  const side = !isOld && rows.some(({ dataset }) => dataset.after) ? "after" : "before";
  const numbered = rows.filter(({ dataset }) => dataset[side]);
  const [first, last] = [numbered[0], numbered.at(-1)];
  if (!first || !last) return undefined;
  const text = last.querySelector("code")?.textContent ?? "";
  return { side, start: Number(first.dataset[side]), end: Number(last.dataset[side]), last: text };
}

/** A press on a line's number picks it, a drag or Shift picks a range, and the release calls `onPicked`. */
export function pickByPointer(event: PointerEvent, onPicked: () => void): void {
  const rowAt = (target: EventTarget | null): HTMLElement | undefined =>
    (target as Element | null)?.closest?.<HTMLElement>(".diff-line") ?? undefined;
  const row = (event.target as Element).closest(".diff-number, .diff-sign") ? rowAt(event.target) : undefined;
  if (!row || event.button !== 0) return;
  event.preventDefault();
  // A finger has no Shift, so its second tap extends.
  pick(row, event.shiftKey || (event.pointerType === "touch" && anchor !== undefined && anchor === focus));
  const listening = new AbortController();
  const { signal } = listening;
  const drag = ({ target }: PointerEvent): void => {
    const over = rowAt(target);
    if (over && over !== focus && over.closest(".file") === row.closest(".file")) pick(over, true);
  };
  const end = ({ type }: PointerEvent): void => {
    listening.abort();
    if (type === "pointerup") onPicked();
    else pick(undefined);
  };
  addEventListener("pointerover", drag, { signal });
  addEventListener("pointerup", end, { signal });
  addEventListener("pointercancel", end, { signal });
}

import type { Lines } from "../view.ts";

// Picked lines are marked in the DOM, because redrawing ten thousand lines for each step would lag.

/** A line by what it is, since its element is replaced when a comment opens beside it or the file changes. */
interface Place {
  /** The id of its file's card. */
  file: string;
  before: string | undefined;
  after: number;
  text: string | undefined;
  isLeft: boolean;
}

let anchor: Place | undefined;
let focus: Place | undefined;

function rowsOf(file: Element | null): HTMLElement[] {
  return [...(file?.querySelectorAll<HTMLElement>(".diff-line") ?? [])];
}

function isLeft(row: HTMLElement): boolean {
  return row.matches(".diff-pair > :first-child");
}

function textOf(row: HTMLElement): string {
  return row.querySelector("code")?.textContent ?? "";
}

function placeOf(row: HTMLElement): Place {
  const { before, after } = row.dataset;
  return { file: row.closest(".file")?.id ?? "", before, after: Number(after), text: textOf(row), isLeft: isLeft(row) };
}

/** An old line keeps its number. A new one is the nearest that reads the same. */
function rowAt(place: Place | undefined): HTMLElement | undefined {
  if (!place) return undefined;
  const rows = rowsOf(document.getElementById(place.file));
  if (place.before) {
    const found = rows.filter(({ dataset }) => dataset.before === place.before);
    return found.find((row) => isLeft(row) === place.isLeft) ?? found[0];
  }
  const distance = ({ dataset }: HTMLElement): number => Math.abs(Number(dataset.after) - place.after);
  const added = rows.filter(({ dataset }) => !dataset.before).sort((one, other) => distance(one) - distance(other));
  return added.find((row) => textOf(row) === place.text);
}

/** From the anchor to the focus. In the split view, only those in the anchor's column. */
function pickedRows(): HTMLElement[] {
  const [first, last] = [rowAt(anchor), rowAt(focus)];
  if (!first || !last) return [];
  const rows = rowsOf(first.closest(".file"));
  const inColumn = (row: HTMLElement): boolean => isLeft(row) === isLeft(first);
  const beside = (isLeft(first) ? last.previousElementSibling : last.nextElementSibling) as HTMLElement | null;
  const end = !inColumn(last) && beside?.matches(".diff-line") ? beside : last;
  const [from = 0, to = 0] = [rows.indexOf(first), rows.indexOf(end)].sort((one, other) => one - other);
  return rows.slice(from, to + 1).filter(inColumn);
}

/** Marks the picked lines, as has to be done again after they are drawn. */
export function markPicked(): void {
  for (const old of document.querySelectorAll("[data-picked]")) old.removeAttribute("data-picked");
  for (const each of pickedRows()) each.setAttribute("data-picked", "");
}

export function pick(row: HTMLElement | undefined, extend = false): void {
  focus = row && placeOf(row);
  if (!extend || anchor?.file !== focus?.file || !rowAt(anchor)) anchor = focus;
  markPicked();
}

/** Moves the pick by one line, starting at the first change of `file` that is in view. */
export function step(file: Element | null, by: number, extend: boolean): void {
  const rows = rowsOf(file);
  const last = rowAt(focus);
  const top = file?.querySelector("header")?.getBoundingClientRect().bottom ?? 0;
  const row =
    last && file?.contains(last)
      ? (rows[rows.indexOf(last) + by] ?? last)
      : (rows.find((each) => !each.matches(".same") && each.getBoundingClientRect().bottom > top) ?? rows[0]);
  pick(row, extend);
  row?.scrollIntoView({ block: "nearest" });
}

/** The lines that are picked in `file`. Their numbers are the new file's, unless all are removed ones. */
export function pickedIn(file: Element): Lines | undefined {
  const rows = pickedRows().filter((row) => file.contains(row));
  const isOld = rows[0] && isLeft(rows[0]) && rows.some((row) => row.matches(".removed"));
  const side = !isOld && rows.some(({ dataset }) => dataset.after) ? "after" : "before";
  const numbered = rows.filter(({ dataset }) => dataset[side]);
  const [first, last] = [numbered[0], numbered.at(-1)];
  if (!first || !last) return undefined;
  return { side, start: Number(first.dataset[side]), end: Number(last.dataset[side]) };
}

/** A press on a line's number picks it, a drag or Shift picks a range, and the release calls `onPicked`. */
export function pickByPointer(event: PointerEvent, onPicked: () => void): void {
  const rowOf = (target: EventTarget | null): HTMLElement | undefined =>
    (target as Element | null)?.closest?.<HTMLElement>(".diff-line") ?? undefined;
  const row = (event.target as Element).closest(".diff-number, .diff-sign") ? rowOf(event.target) : undefined;
  if (!row || event.button !== 0) return;
  event.preventDefault();
  // A finger has no Shift, so its second tap extends.
  pick(row, event.shiftKey || (event.pointerType === "touch" && anchor !== undefined && anchor === focus));
  let latest = row;
  const listening = new AbortController();
  const { signal } = listening;
  const drag = ({ target }: PointerEvent): void => {
    const over = rowOf(target);
    if (!over || over === latest || over.closest(".file")?.id !== anchor?.file) return;
    latest = over;
    pick(over, true);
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

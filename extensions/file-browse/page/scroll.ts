/** How far a view is scrolled: from the top of its `block`th block of lines, or else from its own. */
export interface Position {
  block: number;
  offset: number;
}

/** Scrolls `main` to a place. False while that place is not there. */
export type Scroll = (main: HTMLElement) => boolean;

/** Blocks out of sight have an estimated height, so a count of pixels from the top would miss the line. */
export function positionOf(main: HTMLElement): Position {
  const blocks = [...main.querySelectorAll(".line-block")];
  const { top } = main.getBoundingClientRect();
  const block = blocks.findLastIndex((each) => each.getBoundingClientRect().top <= top);
  const start = blocks[block]?.getBoundingClientRect().top;
  return { block, offset: start === undefined ? main.scrollTop : top - start };
}

export function toPosition({ block, offset }: Position): Scroll {
  return (main) => {
    const start = main.querySelectorAll(".line-block")[block]?.getBoundingClientRect().top;
    if (block >= 0 && start === undefined) return false;
    const wanted = offset + (start === undefined ? 0 : main.scrollTop + start - main.getBoundingClientRect().top);
    main.scrollTop = wanted;
    return Math.abs(main.scrollTop - wanted) <= 1;
  };
}

/** `anchor` is an id in the document, or a heading's as GitHub has it, without our prefix. */
export function toAnchor(anchor: string): Scroll {
  return (main) => {
    const [found] = [anchor, `h-${anchor.toLowerCase()}`].flatMap(
      (id) => main.querySelector(`#${CSS.escape(id)}`) ?? [],
    );
    const folded = found?.closest("details");
    if (folded) folded.open = true;
    found?.scrollIntoView();
    return found !== undefined;
  };
}

/** `marked` is `12` or `12-20`. Lines that are in sight, as after a click on one, stay where they are. */
export function toLines(marked: string): Scroll {
  const [from = 0, to = from] = marked.split("-").map(Number);
  return (main) => {
    const rows = main.querySelectorAll(".source .diff-line");
    const first = rows[from - 1];
    if (!first) return false;
    const last = rows[Math.min(to, rows.length) - 1] ?? first;
    const isAbove =
      last.getBoundingClientRect().bottom <= (main.querySelector(".bar")?.getBoundingClientRect().bottom ?? 0);
    const isBelow = first.getBoundingClientRect().top >= main.getBoundingClientRect().bottom;
    if (isAbove || isBelow) first.scrollIntoView({ block: "center" });
    return true;
  };
}

export interface Hold {
  /** Whether the place is still to come, so that the view's position says nothing of the reader's. */
  isWaiting(): boolean;
  release(): void;
}

/** Keeps `main` at a place while its text and images arrive, until the reader scrolls. */
export function hold(main: HTMLElement, scroll: Scroll): Hold {
  let last = { top: 0, height: 0, isThere: false };
  let isReleased = false;
  const hasMoved = (): boolean => main.scrollHeight === last.height && Math.abs(main.scrollTop - last.top) > 1;
  const apply = (): void => {
    const isThere = scroll(main);
    last = { top: main.scrollTop, height: main.scrollHeight, isThere };
  };
  const sizes = new ResizeObserver(() => (hasMoved() ? release() : apply()));
  const observe = (): void => {
    sizes.disconnect();
    for (const child of main.children) sizes.observe(child);
  };
  const children = new MutationObserver(observe);
  const listening = new AbortController();
  const release = (): void => {
    isReleased = true;
    sizes.disconnect();
    children.disconnect();
    listening.abort();
  };
  const options = { signal: listening.signal, passive: true };
  main.addEventListener("scroll", () => hasMoved() && release(), options);
  // A scroll that brings new blocks into sight changes the height too, so the reader's input is heard as well.
  for (const type of ["wheel", "touchmove", "pointerdown", "keydown"])
    main.addEventListener(type, () => last.isThere && release(), options);
  children.observe(main, { childList: true });
  observe();
  apply();
  return { isWaiting: () => !isReleased && !last.isThere, release };
}

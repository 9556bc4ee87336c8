import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { hold, type Position, positionOf, type Scroll, toAnchor, toLines, toPosition } from "./scroll.ts";
import { type PageLocation, parseFragment } from "./urls.ts";

/** One entry of the tab's history. */
export interface Visit extends PageLocation {
  id: string;
}

/**
 * Where the page is. It scrolls `main` to where the reader left this entry of the history, or else to what the URL
 * names. The browser does neither, since the window does not scroll and the content comes later.
 */
export function useVisit(main: RefObject<HTMLElement | null>): Visit {
  const [visit, setVisit] = useState(currentVisit);
  const previous = useRef<Visit>(undefined);
  useLayoutEffect(() => {
    const element = main.current;
    if (!element) return;
    const isSameSubject =
      previous.current?.path === visit.path && previous.current.options.get("q") === visit.options.get("q");
    previous.current = visit;
    if (!isSameSubject) element.scrollTo(0, 0);
    const scroll = scrollFor(visit);
    const held = scroll && hold(element, scroll);
    const remember = (): void => {
      if (!held?.isWaiting()) save(visit.id, positionOf(element));
    };
    const follow = (): void => {
      const next = currentVisit();
      if (next.id === visit.id) return;
      remember();
      setVisit(next);
    };
    const listening = new AbortController();
    addEventListener("click", followSameLink, { signal: listening.signal });
    addEventListener("pagehide", remember, { signal: listening.signal });
    for (const type of ["popstate", "hashchange"]) addEventListener(type, follow, { signal: listening.signal });
    return () => {
      held?.release();
      listening.abort();
    };
  }, [visit]);
  return visit;
}

/** A browser takes a link to the current URL for no navigation, though the reader may have scrolled away from it. */
export function goTo(fragment: string): void {
  if (new URL(fragment, location.href).href !== location.href) {
    location.assign(fragment);
    return;
  }
  history.replaceState(null, "");
  dispatchEvent(new HashChangeEvent("hashchange"));
}

function followSameLink(event: MouseEvent): void {
  const link = (event.target as Element).closest("a");
  if (link?.href !== location.href || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey)
    return;
  event.preventDefault();
  goTo(link.hash);
}

function currentVisit(): Visit {
  if (typeof history.state !== "string") history.replaceState(crypto.randomUUID(), "");
  return { ...parseFragment(location.hash.slice(1)), id: history.state };
}

function scrollFor({ id, anchor, options }: Visit): Scroll | undefined {
  const [position, lines] = [saved(id), options.get("L")];
  if (position) return toPosition(position);
  if (lines) return toLines(lines);
  return anchor ? toAnchor(anchor) : undefined;
}

function save(id: string, position: Position): void {
  try {
    sessionStorage.setItem(`position ${id}`, JSON.stringify(position));
  } catch {
    // Storage is full or turned off, which costs only the position.
  }
}

function saved(id: string): Position | undefined {
  try {
    return JSON.parse(sessionStorage.getItem(`position ${id}`) ?? "null") ?? undefined;
  } catch {
    return undefined;
  }
}

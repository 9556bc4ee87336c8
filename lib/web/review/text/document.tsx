import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { CommentKind, Span } from "../../../review/view.ts";
import { Prose } from "../../prose.tsx";
import { linkToCode } from "./code-links.ts";
import { TextMap } from "./text-map.ts";
import type { Thread } from "./threads.ts";

export const PROPOSALS: { kind: CommentKind; label: string; key: string; does: string }[] = [
  { kind: "comment", label: "Comment", key: "c", does: "Comment on the selection, or on the whole" },
  { kind: "replace", label: "Suggest", key: "s", does: "Suggest a replacement for the selection" },
  { kind: "strike", label: "Strike", key: "x", does: "Strike the selection" },
];

interface Props {
  html: string;
  /** The names in it that link to code. */
  files: string[] | undefined;
  /** The threads to mark. */
  threads: Thread[];
  active: Thread | undefined;
  /** The text that the unsent comment is about. */
  drafted: Span | undefined;
  map: TextMap | undefined;
  onMap(map: TextMap): void;
  onPick(id: string | undefined): void;
  /** Absent once the review has ended. */
  onPropose?(kind: CommentKind): void;
}

/** The rendered text. Marks are CSS highlights, so hundreds of them, overlapping or across blocks, never touch the DOM. */
export function TextDocument({
  html,
  files,
  threads,
  active,
  drafted,
  map,
  onMap,
  onPick,
  onPropose,
}: Props): JSX.Element {
  const element = useRef<HTMLDivElement>(null);
  // Read while drawing, before a new revision takes the place of the nodes that are selected.
  const selected = useMemo(() => map?.selected(), [html, files?.join("\n")]);
  useLayoutEffect(() => {
    if (!element.current) return;
    linkToCode(element.current, files ?? []);
    const next = new TextMap(element.current);
    if (selected) next.selectAgain(selected);
    onMap(next);
  }, [html, files?.join("\n")]);

  useEffect(() => {
    for (const { kind } of PROPOSALS) {
      mark(
        kind,
        map,
        threads.filter(({ first }) => first.kind === kind).map(({ first }) => first.span),
      );
    }
  }, [map, threads]);
  useEffect(
    () => mark("active", map, [active?.first.span, drafted], 1),
    [map, active?.first.span, drafted?.start, drafted?.end],
  );

  useEffect(() => {
    const root = element.current;
    const pick = ({ clientX: x, clientY: y }: MouseEvent): void => {
      if (!map || map.selected()) return;
      const under = threads.filter(({ first: { span } }) => {
        const boxes = span ? [...map.rangeOf(span).getClientRects()] : [];
        return boxes.some((box) => x >= box.left && x <= box.right && y >= box.top && y <= box.bottom);
      });
      // Another click goes on to the next of several threads on the same words.
      onPick(under[(under.findIndex(({ first }) => first.id === active?.first.id) + 1) % under.length]?.first.id);
    };
    root?.addEventListener("click", pick);
    return () => root?.removeEventListener("click", pick);
  });

  return (
    <>
      <Prose html={html} element={element} />
      {map && onPropose && <SelectionBar map={map} onPropose={onPropose} />}
    </>
  );
}

function mark(name: string, map: TextMap | undefined, spans: (Span | null | undefined)[], priority = 0): void {
  if (!map || !CSS.highlights) return;
  // A live range would have to be updated by the browser on every change to the page.
  const highlight = new Highlight(...spans.flatMap((span) => (span ? new StaticRange(map.rangeOf(span)) : [])));
  highlight.priority = priority;
  CSS.highlights.set(name, highlight);
}

function SelectionBar({ map, onPropose }: { map: TextMap; onPropose(kind: CommentKind): void }): JSX.Element | null {
  const [place, setPlace] = useState<{ x: number; y: number }>();
  useEffect(() => {
    let dragging = false;
    const update = (): void => {
      const selected = !dragging && map.selected();
      const box = selected && map.rangeOf({ start: selected.end - 1, end: selected.end }).getBoundingClientRect();
      setPlace(box ? { x: box.right, y: box.bottom } : undefined);
    };
    const drag = (event: MouseEvent): void => {
      // A press on the bar must not clear the selection.
      if ((event.target as Element).closest(".selection-bar")) event.preventDefault();
      else dragging = event.type === "mousedown" && event.button === 0;
      update();
    };
    const stop = new AbortController();
    const options = { signal: stop.signal, capture: true };
    document.addEventListener("selectionchange", update, options);
    document.addEventListener("scroll", update, options);
    document.addEventListener("mousedown", drag, options);
    document.addEventListener("mouseup", drag, options);
    return () => stop.abort();
  }, [map]);

  if (!place) return null;
  return (
    <div
      class="selection-bar"
      role="toolbar"
      aria-label="For the selected text"
      style={{ "--x": `${place.x}px`, "--y": `${place.y}px` }}
    >
      {PROPOSALS.map(({ kind, label, key }) => (
        <button
          key={kind}
          type="button"
          class="quiet"
          aria-label={label}
          aria-keyshortcuts={key}
          onClick={() => onPropose(kind)}
        >
          {label} <kbd data-key={key} />
        </button>
      ))}
    </div>
  );
}

import "./prose.css";
import type { JSX, RefObject } from "preact";
import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { Dialog } from "./dialog.tsx";
import { typesetFormulas } from "./formulas.ts";

interface Props {
  /** From `lib/markdown` only, which lets no raw HTML through. */
  html: string;
  element: RefObject<HTMLDivElement | null>;
}

/** Rendered Markdown. A click or Enter on a diagram opens it to be zoomed. */
export function Prose({ html, element }: Props): JSX.Element {
  const [zoomed, setZoomed] = useState<HTMLImageElement>();
  useEffect(() => {
    const zoom = (event: MouseEvent | KeyboardEvent): void => {
      const image = (event.target as Element).closest(".diagram .scroll")?.querySelector("img");
      if (!image || ("key" in event && event.key !== "Enter")) return;
      event.preventDefault();
      setZoomed(image);
    };
    element.current?.addEventListener("click", zoom);
    element.current?.addEventListener("keydown", zoom);
    element.current?.addEventListener("click", followFootnote);
  }, [element]);
  useLayoutEffect(() => {
    if (element.current) typesetFormulas(element.current);
  }, [html, element]);
  // A diagram shrinks to fit only while it can be read; after that it scrolls.
  useEffect(() => {
    for (const image of element.current?.querySelectorAll("img") ?? []) {
      image.style.minWidth = `${Number(image.getAttribute("width")) * MIN_READABLE_SCALE}px`;
    }
  }, [html, element]);
  return (
    <>
      <div ref={element} class="prose" dangerouslySetInnerHTML={{ __html: html }} />
      {zoomed && <Zoom image={zoomed} onClose={() => setZoomed(undefined)} />}
    </>
  );
}

/** Within its own document, since a page may show several, and without the fragment, which pages use for routes. */
function followFootnote(event: MouseEvent): void {
  const link = (event.target as Element).closest('a[href^="#footnote-"]');
  const target = link?.closest(".prose")?.querySelector<HTMLElement>(link.getAttribute("href") ?? "");
  if (!target) return;
  event.preventDefault();
  for (let fold = target.closest("details"); fold; fold = fold.parentElement?.closest("details") ?? null)
    fold.open = true;
  target.scrollIntoView({ block: "center" });
  target.focus({ preventScroll: true });
}

const MIN_READABLE_SCALE = 0.7;

function Zoom({ image, onClose }: { image: HTMLImageElement; onClose(): void }): JSX.Element {
  const fit = Math.min((innerWidth - 96) / image.naturalWidth, (innerHeight - 190) / image.naturalHeight, 2);
  const [scale, setScale] = useState(fit);
  return (
    <Dialog title="Diagram" full onClose={onClose}>
      <div class="row">
        <button type="button" onClick={() => setScale(Math.min(scale * 1.4, 8))} data-first>
          Zoom in
        </button>
        <button type="button" onClick={() => setScale(Math.max(scale / 1.4, fit / 2))}>
          Zoom out
        </button>
        <button type="button" onClick={() => setScale(fit)}>
          Fit
        </button>
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: what scrolls must be reachable by keyboard */}
      <div class="zoomed" tabIndex={0}>
        <img src={image.src} alt={image.alt} width={Math.round(image.naturalWidth * scale)} />
      </div>
    </Dialog>
  );
}

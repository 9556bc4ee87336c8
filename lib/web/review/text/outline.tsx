import type { JSX } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { TextReviewState } from "../../../review/text/view.ts";

const DEEPEST = 3;
/** A heading this close to the top of the window counts as reached. */
const REACHED_PX = 160;

export function Outline({
  outline,
  onGo,
}: {
  outline: TextReviewState["outline"];
  onGo(id: string): void;
}): JSX.Element {
  const headings = useMemo(() => outline.filter(({ level, text }) => level <= DEEPEST && text !== ""), [outline]);
  const [current, setCurrent] = useState<string>();
  useEffect(() => {
    const main = document.querySelector("main");
    const follow = (): void => {
      const reached = headings.findLast(
        ({ id }) => (document.getElementById(id)?.getBoundingClientRect().top ?? 0) < REACHED_PX,
      );
      setCurrent(reached?.id);
    };
    main?.addEventListener("scroll", follow, { passive: true });
    return () => main?.removeEventListener("scroll", follow);
  }, [headings]);

  return (
    <nav class="outline" aria-label="Outline">
      {headings.map(({ id, level, text }) => (
        <a
          key={id}
          href={`#${id}`}
          class={`one-line level-${level}`}
          aria-current={id === current ? "location" : undefined}
          onClick={() => onGo(id)}
        >
          {text}
        </a>
      ))}
    </nav>
  );
}

import type { JSX } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";
import { inBlocks } from "../../../lib/web/diff-lines.tsx";
import { linkTo } from "./urls.ts";

const BLOCK_LINES = 100;

/** Highlighted lines. A click on a number links to that line, and with Shift to a range. */
export function Source({ path, lines, marked }: { path: string; lines: string[]; marked: string }): JSX.Element {
  const [from = 0, to = from] = marked.split("-").map(Number);
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    for (const old of box.current?.querySelectorAll("[data-picked]") ?? []) old.removeAttribute("data-picked");
    const rows = [...(box.current?.querySelectorAll(".diff-line") ?? [])].slice(from - 1, from ? to : -1);
    for (const row of rows) row.setAttribute("data-picked", "");
  }, [lines, from, to]);

  const extend = (event: MouseEvent): void => {
    const number = Number((event.target as Element).closest("a.diff-number")?.textContent);
    if (!event.shiftKey || !number || !from) return;
    event.preventDefault();
    location.hash = linkTo(path, { L: `${Math.min(from, number)}-${Math.max(from, number)}` });
  };
  const blocks = useMemo(() => {
    const link = `${linkTo(path)}?L=`;
    return inBlocks(lines, BLOCK_LINES).map((block, at) => (
      <div key={at} class="line-block" style={{ "--lines": block.length }}>
        {block.map((html, index) => (
          <div key={index} class="diff-line">
            <a class="diff-number" tabIndex={-1} href={link + (at * BLOCK_LINES + index + 1)}>
              {at * BLOCK_LINES + index + 1}
            </a>
            <code dangerouslySetInnerHTML={{ __html: html }} />
          </div>
        ))}
      </div>
    ));
  }, [lines]);
  if (lines.length === 0) return <p class="empty">This file is empty.</p>;
  return (
    <div class="diff-lines source" ref={box} onClickCapture={extend}>
      {blocks}
    </div>
  );
}

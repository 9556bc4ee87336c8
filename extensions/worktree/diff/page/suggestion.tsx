import type { JSX } from "preact";
import type { DiffComment } from "../view.ts";

/** The lines and what is to take their place, as a small diff. */
export function Suggestion({ quote, replacement }: Pick<DiffComment, "quote" | "replacement">): JSX.Element {
  if (quote === null) return <p class="suggestion-withheld muted">This suggestion is withheld with its file.</p>;
  const [was, is] = [quote.split("\n"), replacement?.split("\n") ?? []];
  const shortest = Math.min(was.length, is.length);
  let [head, tail] = [0, 0];
  while (head < shortest && was[head] === is[head]) head++;
  while (head + tail < shortest && was.at(-1 - tail) === is.at(-1 - tail)) tail++;
  const rows = (kind: string, sign: string, lines: string[]): JSX.Element[] =>
    lines.map((line, at) => (
      <div key={`${kind} ${at}`} class={kind}>
        <span>{sign}</span>
        <code>{line}</code>
      </div>
    ));
  return (
    <figure class="suggestion" aria-label="Suggested change">
      {rows("same", "", was.slice(0, head))}
      {rows("removed", "−", was.slice(head, was.length - tail))}
      {rows("added", "+", is.slice(head, is.length - tail))}
      {rows("same", "", was.slice(was.length - tail))}
    </figure>
  );
}

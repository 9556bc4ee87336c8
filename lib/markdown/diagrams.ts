import { stripControlChars } from "../text/format.ts";
import { DiagramCache } from "./diagram/cache.ts";
import { MermaidProcess } from "./diagram/isolate.ts";
import type { Outcome } from "./diagram/outcome.ts";
import { DIAGRAMS_TIMEOUT_MS, MAX_DIAGRAM_CHARS, MAX_DIAGRAMS, MAX_SVG_TOTAL_CHARS } from "./limits.ts";
import { languageOf, parse } from "./parse.ts";

const mermaid = new MermaidProcess();
const cache = new DiagramCache();

const skipped = (message: string): Outcome => ({ kind: "skipped", message });

/** Draws the Mermaid blocks of one document, within one budget. */
export function createDiagramDrawer(): (source: string) => Promise<Outcome> {
  let diagrams = 0;
  let svgChars = 0;
  let waitedMs = 0;

  function draw(source: string): Outcome | Promise<Outcome> {
    if (waitedMs > DIAGRAMS_TIMEOUT_MS) return skipped("The document's diagrams took too long.");
    return cache.add(source, mermaid.draw(stripControlChars(source)));
  }

  return async (source) => {
    if (source.length > MAX_DIAGRAM_CHARS) return skipped("Its source is too long.");
    if (++diagrams > MAX_DIAGRAMS || svgChars > MAX_SVG_TOTAL_CHARS) {
      return skipped("The document has too many diagrams.");
    }
    const start = performance.now();
    const outcome = await (cache.get(source) ?? draw(source));
    waitedMs += performance.now() - start;
    if (outcome.kind === "drawn") svgChars += outcome.svg.length;
    return outcome;
  };
}

/**
 * Each Mermaid block that does not parse, with its line in `markdown`. They are drawn in full, because Mermaid finds
 * some mistakes only then, such as a bad date; rendering the document afterwards takes them from the cache.
 */
export async function diagramProblems(markdown: string): Promise<{ line: number; message: string }[]> {
  if (!/mermaid/i.test(markdown)) return [];
  const draw = createDiagramDrawer();
  const problems = [];
  for (const token of parse(markdown) ?? []) {
    if (token.type !== "fence" || languageOf(token) !== "mermaid" || !token.map) continue;
    const outcome = await draw(token.content);
    if (outcome.kind !== "invalid") continue;
    const [fenceLine, endLine] = token.map;
    problems.push({ line: Math.min(fenceLine + 1 + outcome.line, endLine), message: outcome.message });
  }
  return problems;
}

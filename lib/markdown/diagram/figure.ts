import { setImmediate } from "node:timers/promises";
import { codeBlock, escapeHtml } from "../html.ts";
import { MAX_DIAGRAM_TOTAL_PARTS, MAX_DIAGRAMS } from "../limits.ts";
import { renderSvg } from "./svg.ts";
import { translate } from "./translate.ts";
import { DiagramError } from "./translation.ts";

const OVER_BUDGET = "the document has too many diagrams";

/** Turns the Mermaid blocks of one document into figures, within one budget. */
export function createDiagramRenderer(): (source: string) => Promise<string> {
  let diagrams = 0;
  let parts = 0;

  async function image(source: string): Promise<string> {
    if (++diagrams > MAX_DIAGRAMS) throw new DiagramError(OVER_BUDGET);
    // Yields, so that Pi handles input between two diagrams.
    await setImmediate();
    const diagram = translate(source);
    if (parts + diagram.boxes + diagram.arrows > MAX_DIAGRAM_TOTAL_PARTS) throw new DiagramError(OVER_BUDGET);
    parts += diagram.boxes + diagram.arrows;
    const { svg, width, height } = await renderSvg(diagram);
    const alt = escapeHtml(`${diagram.kind}${diagram.title && `: ${diagram.title}`}. Its source follows.`);
    return `<img src="data:image/svg+xml;base64,${Buffer.from(svg).toString("base64")}" width="${width}" height="${height}" alt="${alt}">`;
  }

  return async (source) => {
    const code = codeBlock(escapeHtml(source));
    try {
      const picture = `<div class="scroll" tabindex="0">${await image(source)}</div>`;
      return `<figure class="diagram">${picture}<details><summary>Diagram source</summary>\n${code}</details></figure>`;
    } catch (error) {
      const { message } = error instanceof DiagramError ? error : new DiagramError("it could not be laid out");
      return `<figure class="diagram broken"><figcaption>${escapeHtml(message)}</figcaption>\n${code}</figure>`;
    }
  };
}

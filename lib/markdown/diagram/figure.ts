import { setImmediate } from "node:timers/promises";
import { codeBlock, escapeHtml } from "../html.ts";
import { MAX_DIAGRAM_TOTAL_PARTS, MAX_DIAGRAMS } from "../limits.ts";
import { draw } from "./picture.ts";
import { translate } from "./translate.ts";
import { Undrawable } from "./translation.ts";

const OVER_BUDGET = "This diagram is not drawn, because the document has too many diagrams.";
const LAYOUT_FAILED = "This diagram is not drawn, because it could not be laid out.";

/** Turns the Mermaid blocks of one document into figures, within one budget. */
export function createIllustrator(): (source: string) => Promise<string> {
  let diagrams = 0;
  let parts = 0;

  async function image(source: string): Promise<string> {
    if (++diagrams > MAX_DIAGRAMS) throw new Undrawable(OVER_BUDGET);
    // Lets Pi read a key between two diagrams.
    await setImmediate();
    const diagram = translate(source);
    if (parts + diagram.boxes + diagram.arrows > MAX_DIAGRAM_TOTAL_PARTS) throw new Undrawable(OVER_BUDGET);
    parts += diagram.boxes + diagram.arrows;
    const { svg, width, height } = await draw(diagram);
    const alt = escapeHtml(`${diagram.kind}${diagram.title && `: ${diagram.title}`}. Its source follows.`);
    return `<img src="data:image/svg+xml;base64,${Buffer.from(svg).toString("base64")}" width="${width}" height="${height}" alt="${alt}">`;
  }

  return async (source) => {
    const code = codeBlock(escapeHtml(source));
    try {
      const picture = `<div class="scroll" tabindex="0">${await image(source)}</div>`;
      return `<figure class="diagram">${picture}<details><summary>Diagram source</summary>\n${code}</details></figure>`;
    } catch (error) {
      const reason = error instanceof Undrawable ? error.message : LAYOUT_FAILED;
      return `<figure class="diagram broken"><figcaption>${escapeHtml(reason)}</figcaption>\n${code}</figure>`;
    }
  };
}

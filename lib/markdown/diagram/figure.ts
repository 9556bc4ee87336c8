import { codeBlock, escapeHtml } from "../html.ts";
import type { Outcome } from "./outcome.ts";

/** Its text is the same whatever the outcome, since comments are anchored in it. So a reason is an attribute. */
export function renderFigure(source: string, outcome: Outcome): string {
  const code = `<summary>Diagram source</summary>\n${codeBlock(escapeHtml(source))}`;
  if (outcome.kind !== "drawn") {
    const where = outcome.kind === "invalid" ? `Line ${outcome.line}: ` : "";
    const reason = escapeHtml(`This diagram is not drawn. ${where}${outcome.message}`);
    return `<figure class="diagram broken"><figcaption data-reason="${reason}"></figcaption><details open>${code}</details></figure>`;
  }
  const { svg, width, height, label } = outcome;
  const url = `data:image/svg+xml;base64,${Buffer.from(svg).toString("base64")}`;
  const image = `<img src="${url}" width="${width}" height="${height}" alt="${escapeHtml(label)}. Its source follows.">`;
  return `<figure class="diagram"><div class="scroll" tabindex="0">${image}</div><details>${code}</details></figure>`;
}

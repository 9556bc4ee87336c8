import type { Token } from "markdown-it";
import { stripControlChars } from "../text/format.ts";

const ENTITIES: Readonly<Record<string, string>> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

/** Controls go too: a browser's parser rewrites CR and NUL, and bidirectional overrides would mislead a reviewer. */
export function escapeHtml(text: string): string {
  return stripControlChars(text).replace(/[&<>"]/g, (char) => ENTITIES[char] ?? char);
}

/** The `textContent` of HTML made in this folder, where every `<` opens a tag and only these five entities occur. */
export function textOf(html: string): string {
  return html
    .replace(/<[^>]*>/g, "")
    .replaceAll("&lt;", "<")
    .replaceAll("&gt;", ">")
    .replaceAll("&quot;", '"')
    .replaceAll("&#x27;", "'")
    .replaceAll("&amp;", "&");
}

export function codeBlock(html: string): string {
  return `<pre tabindex="0"><code class="hljs">${html}</code></pre>`;
}

/** Every block ends in a newline, so that a quote across blocks does not run their words together. */
export function renderTag(token: Token, next: Token | undefined): string {
  // The paragraphs of a tight list have no tags.
  if (token.hidden) return token.nesting === -1 && next?.type !== "list_item_close" ? "\n" : "";
  if (token.type === "table_close") return "</table></div>\n";
  if (token.nesting === -1) return `</${token.tag}>\n`;
  if (token.type === "table_open") return '<div class="scroll" tabindex="0"><table>';
  const align = /center|right/.exec(String(token.attrGet("style")))?.[0];
  const start = token.attrGet("start");
  return `<${token.tag}${align ? ` class="align-${align}"` : ""}${start === null ? "" : ` start="${start}"`}>`;
}

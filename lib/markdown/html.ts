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

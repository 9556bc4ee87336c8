import { unescape as decodePercents } from "node:querystring";
import type { Token } from "markdown-it";
import { escapeHtml, textOf } from "./html.ts";
import { slug } from "./slug.ts";
import { renderFootnoteRef } from "./syntax/footnotes.ts";
import { renderMath } from "./syntax/math.ts";

export const EXTERNAL = /^(?:https?:\/\/[^/]|mailto:.)/i;
const SCHEME = /^(?:[a-z][\w+.-]*:|\/\/)/i;

/** For a page that can show the files around a document: the URL for a relative target, if there is one. */
export type Locate = (target: string, use: "link" | "image") => string | undefined;

/** The HTML of one paragraph, heading or table cell. */
export function renderInline(tokens: Token[], locate?: Locate): string {
  const parts: string[] = [];
  const open: { token: Token; start: number }[] = [];
  const located = (token: Token, use: "link" | "image"): string | undefined =>
    SCHEME.test(targetOf(token)) ? undefined : locate?.(targetOf(token), use);
  // Anchors do not nest: an image or an autolink inside a link stays text.
  const link = (token: Token, label: string): string =>
    open.length > 0 ? label : renderLink(token, label, located(token, "link"));

  for (const token of tokens) {
    if (token.type === "link_open") {
      open.push({ token, start: parts.length });
    } else if (token.type === "link_close") {
      const closed = open.pop();
      if (closed) parts.push(link(closed.token, parts.splice(closed.start).join("")));
    } else if (token.type === "image") {
      const url = located(token, "image");
      if (url) parts.push(`<img src="${escapeHtml(url)}" alt="${escapeHtml(token.content.trim() || "image")}">`);
      else parts.push(link(token, escapeHtml(imageLabel(token))));
    } else if (token.type === "footnote_ref") {
      parts.push(renderFootnoteRef(token, open.length > 0));
    } else {
      parts.push(renderSpan(token));
    }
  }
  return parts.join("");
}

/** An image in the repository cannot be linked to, so its path is spelled out. */
function imageLabel(token: Token): string {
  const source = String(token.attrGet("src") ?? "");
  const alt = token.content.trim() || "image";
  return /^(?:$|#|[a-z][\w+.-]*:)/i.test(source) ? alt : `${alt} (${decodePercents(source)})`;
}

function renderSpan(token: Token): string {
  if (token.nesting !== 0) return token.nesting === 1 ? `<${token.tag}>` : `</${token.tag}>`;
  if (token.type === "softbreak") return "\n";
  if (token.type === "hardbreak") return "<br>\n";
  if (token.type === "math") return renderMath(token);
  const html = escapeHtml(token.content);
  if (token.type === "code_inline") return `<code>${html}</code>`;
  return html;
}

function targetOf(token: Token): string {
  return String(token.attrGet("href") ?? token.attrGet("src") ?? "");
}

function renderLink(token: Token, label: string, located: string | undefined): string {
  const target = targetOf(token);
  const title = token.attrGet("title");
  const shown = textOf(label).trim() || label.includes("<img ") ? label : escapeHtml(target);
  const tooltip = title ? ` title="${escapeHtml(String(title))}"` : "";
  if (located) return `<a href="${escapeHtml(located)}"${tooltip}>${shown}</a>`;
  if (EXTERNAL.test(target)) {
    return `<a href="${escapeHtml(target)}" target="_blank" rel="noreferrer noopener"${tooltip}>${shown}</a>`;
  }
  if (/^#./.test(target)) return `<a href="#${slug(decodePercents(target.slice(1)))}"${tooltip}>${shown}</a>`;
  // A relative link would resolve under the page's secret URL, and lead nowhere.
  return `<span class="path" title="${escapeHtml(decodePercents(target))}">${shown}</span>`;
}

import type { MarkdownIt, Token } from "markdown-it";
import { spellCodePoint } from "../text/format.ts";
import { codeBlock, escapeHtml, renderTag, textOf } from "./html.ts";
import { EXTERNAL } from "./inline.ts";
import { createParser, tokenize } from "./parse.ts";

// Emoji and some scripts need a selector or a joiner after a visible character. A longer run could spell a message.
const JOINER = /(?<=[^\p{ASCII}\p{DI}]|[\d#*])(?:\ufe0f\u200d?|[\u200c\u200d])/u;
const INVISIBLE = new RegExp(`(${JOINER.source})|[^\\P{Cc}\\t\\n]|[\\p{DI}\\u2028\\u2029\\ufff9-\\ufffb]`, "gu");

/** Making a parser takes far longer than parsing a comment, so there is one, made on first use. */
const shared: { parser?: MarkdownIt } = {};

/**
 * A review comment as HTML that is safe for `innerHTML`. The owner reads this and the model gets the source, so
 * all of the source shows: syntax that would hide text stays as it was typed.
 */
export function renderComment(source: string): string {
  const text = source
    .replace(/\r\n?/g, "\n")
    .replace(INVISIBLE, (char, joiner?: string) => joiner ?? spellCodePoint(char));
  shared.parser ??= createParser().use(withoutHiddenText);
  const tokens = tokenize(text, shared.parser);
  if (!tokens) return codeBlock(escapeHtml(text));
  return tokens.map((token, index) => renderBlock(token, tokens[index + 1])).join("");
}

function withoutHiddenText(parser: MarkdownIt): void {
  parser.disable(["reference", "image", "entity"]);
  // Targets stay as typed: decoding an entity or a percent escape could yield an invisible character.
  parser.normalizeLink = (url) => url;
  parser.normalizeLinkText = (url) => url;
  const { parseLinkDestination, parseLinkTitle } = parser.helpers;
  parser.helpers = {
    ...parser.helpers,
    parseLinkTitle: (text, start) => parseLinkTitle(text, start, start),
    parseLinkDestination: (text, start, max) => {
      const found = parseLinkDestination(text, start, max);
      return { ...found, str: text.slice(start, found.pos).replace(/^<(.*)>$/, "$1") };
    },
  };
}

function renderBlock(token: Token, next: Token | undefined): string {
  if (token.type === "inline") return renderSpans(token.children ?? []);
  if (token.type === "fence" || token.type === "code_block") {
    const info = token.info.trim() && `<div class="fence-info">${escapeHtml(token.info.trim())}</div>\n`;
    return `${info}${codeBlock(escapeHtml(token.content))}\n`;
  }
  // A comment's headings are no part of the page's outline.
  if (token.type === "heading_open") return "<p><strong>";
  if (token.type === "heading_close") return "</strong></p>\n";
  if (token.type === "list_item_open" && token.info) return `<li value="${Number(token.info)}">`;
  return renderTag(token, next);
}

function renderSpans(tokens: Token[]): string {
  const parts: string[] = [];
  const links: { target: string; start: number }[] = [];
  for (const token of tokens) {
    if (token.type === "link_open") {
      links.push({ target: String(token.attrGet("href")), start: parts.length });
    } else if (token.type === "link_close") {
      const link = links.pop();
      if (link) parts.push(renderLink(link.target, parts.splice(link.start).join(""), links.length > 0));
    } else if (token.nesting !== 0) {
      parts.push(token.nesting === 1 ? `<${token.tag}>` : `</${token.tag}>`);
    } else if (token.type === "softbreak" || token.type === "hardbreak") {
      parts.push("<br>\n");
    } else {
      parts.push(
        token.type === "code_inline" ? `<code>${escapeHtml(token.content)}</code>` : escapeHtml(token.content),
      );
    }
  }
  return parts.join("");
}

function renderLink(target: string, label: string, nested: boolean): string {
  const url = escapeHtml(target);
  const shown = textOf(label).trim() ? label : url;
  const link =
    EXTERNAL.test(target) && !nested
      ? `<a href="${url}" target="_blank" rel="noreferrer noopener">${shown}</a>`
      : shown;
  const isSpelledOut = ["", shown, `mailto:${shown}`].includes(url);
  return isSpelledOut ? link : `${link} <span class="link-target">(${url})</span>`;
}

import type { Token } from "markdown-it";
import { sanitizeLine } from "../text/format.ts";
import { renderFigure } from "./diagram/figure.ts";
import { createDiagramDrawer } from "./diagrams.ts";
import { createHighlighter } from "./highlight.ts";
import { codeBlock, escapeHtml, renderTag, textOf } from "./html.ts";
import { type Locate, renderInline } from "./inline.ts";
import { languageOf, parse } from "./parse.ts";
import { createSlugger } from "./slug.ts";
import { renderFootnoteTag } from "./syntax/footnotes.ts";
import { renderMath } from "./syntax/math.ts";

export interface Heading {
  id: string;
  level: number;
  text: string;
}

export interface Rendered {
  /** Safe for `innerHTML`: nothing in the source can add an element or an attribute of its own. */
  html: string;
  /** Exactly the `textContent` of `html`. Comments are anchored by offsets in it. */
  text: string;
  outline: Heading[];
}

const TASK = /^\[([ xX])\][ \t]+/;
const ALERT = /^\[!(note|tip|important|warning|caution)\](?=[ \t]*(?:\n|$))/i;
const TOO_COMPLEX = "<p>This document is too complex to format, so it is shown as plain text.</p>\n";

export async function renderMarkdown(source: string, locate?: Locate): Promise<Rendered> {
  const tokens = parse(source);
  const { html, outline } = tokens
    ? await renderBlocks(tokens, locate)
    : { html: TOO_COMPLEX + codeBlock(escapeHtml(source)), outline: [] };
  return { html, text: textOf(html), outline };
}

async function renderBlocks(tokens: Token[], locate?: Locate): Promise<Omit<Rendered, "text">> {
  const highlight = createHighlighter();
  const draw = createDiagramDrawer();
  const idFor = createSlugger();
  const outline: Heading[] = [];
  let html = "";

  async function renderCode(code: string, language: string): Promise<string> {
    if (language === "mermaid") return renderFigure(code, await draw(code));
    if (language === "math") return renderMath({ content: code.trim(), markup: "", block: true });
    return highlight(code, language);
  }

  for (const [index, token] of tokens.entries()) {
    if (token.type === "fence" || token.type === "code_block") {
      html += `${await renderCode(token.content, languageOf(token))}\n`;
    } else if (token.type === "math") {
      html += `${renderMath(token)}\n`;
    } else if (token.type.startsWith("footnote_reference_")) {
      html += renderFootnoteTag(token);
    } else if (token.type === "details_open") {
      html += `<details class="fold"${token.info === "open" ? " open" : ""}>`;
    } else if (token.type === "heading_open") {
      const text = sanitizeLine(textOf(renderInline(tokens[index + 1]?.children ?? [])));
      const id = idFor(text);
      if (text) outline.push({ id, level: Number(token.tag.slice(1)), text });
      html += `<${token.tag} id="${id}">`;
    } else if (token.type === "inline") {
      html += renderContent(tokens, index, locate);
    } else if (token.type === "list_item_open" && taskMark(tokens, index + 2)) {
      html += '<li class="task">';
    } else if (token.type === "blockquote_open" && alertKind(tokens, index + 2)) {
      html += `<blockquote class="alert ${alertKind(tokens, index + 2)}">`;
    } else {
      html += renderTag(token, tokens[index + 1]);
    }
  }
  return { html, outline };
}

/** The `[ ]` or `[x]` that opens the inline token at `index`, when that is a list item's first paragraph. */
function taskMark(tokens: Token[], index: number): RegExpExecArray | null {
  if (tokens[index - 2]?.type !== "list_item_open" || tokens[index - 1]?.type !== "paragraph_open") return null;
  const inline = tokens[index];
  const first = inline?.children?.[0];
  // The source is asked too, because an escaped bracket is no task.
  return inline && first?.type === "text" && TASK.test(inline.content) ? TASK.exec(first.content) : null;
}

/** The kind in the `[!NOTE]` line that opens the inline token at `index`, when that is a quote's first paragraph. */
function alertKind(tokens: Token[], index: number): string | undefined {
  if (tokens[index - 2]?.type !== "blockquote_open" || tokens[index - 1]?.type !== "paragraph_open") return undefined;
  const inline = tokens[index];
  // A link definition of that name makes it a link.
  if (!ALERT.test(inline?.children?.[0]?.content ?? "")) return undefined;
  return ALERT.exec(inline?.content ?? "")?.[1]?.toLowerCase();
}

function renderContent(tokens: Token[], index: number, locate?: Locate): string {
  const html = renderInline(tokens[index]?.children ?? [], locate);
  const alert = alertKind(tokens, index);
  if (alert) {
    const title = alert.charAt(0).toUpperCase() + alert.slice(1);
    return html.replace(/^\[!\w+\](?:<br>)?/, `<strong class="alert-title">${title}</strong>`);
  }
  const mark = taskMark(tokens, index);
  if (!mark) return html;
  const state = mark[1] === " " ? 'aria-label="To do"' : 'aria-label="Done" checked';
  return `<input type="checkbox" ${state} disabled> ${html.slice(mark[0].length)}`;
}

import type { MarkdownIt, StateCore, StateInline, Token } from "markdown-it";
import footnote from "markdown-it-footnote";
import { escapeHtml } from "../html.ts";

const REFERENCE = /\[\^([^\s[\]]{1,100})\]/y;

/**
 * Footnotes stay where they are written, under their own labels. The plugin would move them to the end and drop the
 * unused and the repeated, and would read the pattern `^[a-z]` as a note.
 */
export function footnotes(parser: MarkdownIt): void {
  const notes = new Map<string, Token>();

  function numberNotes({ tokens }: StateCore): void {
    for (const token of tokens.filter(({ type }) => type === "footnote_reference_open")) {
      token.content = String(token.meta?.label);
      const key = token.content.toLowerCase();
      if (notes.has(key)) continue;
      notes.set(key, token);
      token.attrSet("id", `footnote-${notes.size}`);
    }
  }

  function reference(state: StateInline, silent: boolean): boolean {
    REFERENCE.lastIndex = state.pos;
    const [whole = "", label = ""] = REFERENCE.exec(state.src) ?? [];
    const note = notes.get(label.toLowerCase());
    if (!whole || !note || state.pos + whole.length > state.posMax) return false;
    state.pos += whole.length;
    if (silent) return true;
    const token = Object.assign(state.push("footnote_ref", "", 0), { content: label });
    token.attrSet("href", `#${note.attrGet("id")}`);
    if (note.attrGet("href") === null) {
      token.attrSet("id", `${note.attrGet("id")}-ref`);
      note.attrSet("href", `#${token.attrGet("id")}`);
    }
    return true;
  }

  parser.use(footnote).disable(["footnote_inline", "footnote_tail"]);
  parser.core.ruler.before("inline", "footnote_numbers", numberNotes);
  parser.inline.ruler.at("footnote_ref", reference);
}

export function renderFootnoteRef(token: Token, inLink: boolean): string {
  const label = `[${escapeHtml(token.content)}]`;
  return `<sup>${inLink ? label : `<a href="${token.attrGet("href")}"${idOf(token)}>${label}</a>`}</sup>`;
}

/** The start or the end of a note. Its label leads back to the first reference. */
export function renderFootnoteTag(token: Token): string {
  if (token.nesting === -1) return "</div></div>\n";
  const label = `[${escapeHtml(token.content)}]`;
  const back = token.attrGet("href");
  const mark = back ? `<a href="${back}" title="Back to the text">${label}</a>` : `<span>${label}</span>`;
  return `<div class="footnote" tabindex="-1"${idOf(token)}>${mark} <div>`;
}

function idOf(token: Token): string {
  const id = token.attrGet("id");
  return id ? ` id="${id}"` : "";
}

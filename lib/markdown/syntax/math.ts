import type { MarkdownIt, StateBlock, StateInline, Token } from "markdown-it";
import { escapeHtml } from "../html.ts";
import { MAX_FORMULA_CHARS, MAX_FORMULA_LINES } from "../limits.ts";

const OPENER = /^(?:\$\$|\$`|\$|\\\(|\\\[)/;
const CLOSERS: Readonly<Record<string, string>> = { $$: "$$", "$`": "`$", $: "$", "\\(": "\\)", "\\[": "\\]" };
const DISPLAY = ["$$", "\\["];

/** What TeX has, and prices, shell text and escaped brackets do not. */
const CLEARLY_TEX = /\\[a-zA-Z]{2}|\^|_\{/;
/** What stands before the dollar of `US$5` or `a/$b`. */
const WITHIN_WORD = /(?:[A-Za-z\d$]|[^$]\/)$/;
/** Two words in a row, a word after an amount, or the middle of a link. */
const PROSE = /(?:^|[\s(])[a-z]{2,}[,.;:]?\s+[a-z\d]|^\d.*\s[a-z]{2,}\s|\]\(/i;
const VARIABLE = /^[A-Z][A-Z_]{3}|^\{[A-Za-z_]\w*[}:]/;
/** As between the dollars of `$a/$@` or `"$1" "$"`. */
const UNFINISHED = /(?<![\^_])[-+/=,:;"(<>&]$|"/;

/** Formulas in the delimiters that models write. Each becomes a `math` token, with its opener as `markup`. */
export function math(parser: MarkdownIt): void {
  parser.inline.ruler.before("escape", "math", inlineMath);
  parser.block.ruler.before("fence", "math", blockMath, { alt: ["paragraph", "reference", "blockquote", "list"] });
}

/** The text is the source, so that a quote reads as it was written. The page typesets it: see `lib/web/formulas.ts`. */
export function renderMath({ content, markup, block }: Pick<Token, "content" | "markup" | "block">): string {
  const source = escapeHtml(markup + content + (CLOSERS[markup] ?? ""));
  const tex = content.length > MAX_FORMULA_CHARS ? "" : ` data-tex="${escapeHtml(content)}"`;
  if (!block && !DISPLAY.includes(markup)) return `<span class="math"${tex}>${source}</span>`;
  const span = `<span class="math display" tabindex="0"${tex}>${source}</span>`;
  return block ? `<p>${span}</p>` : span;
}

function inlineMath(state: StateInline, silent: boolean): boolean {
  const { src, pos, posMax } = state;
  const opener = OPENER.exec(src.slice(pos, pos + 2))?.[0];
  if (!opener || WITHIN_WORD.test(src.slice(Math.max(0, pos - 2), pos))) return false;
  const start = pos + opener.length;
  const tex = upToCloser(src.slice(start, Math.min(posMax, start + MAX_FORMULA_CHARS)), opener);
  if (tex === undefined) return false;
  const end = start + tex.length + opener.length;
  if (!isFormula(tex, opener, src.slice(end, end + 3))) return false;
  if (!silent) Object.assign(state.push("math", "", 0), { content: tex, markup: opener });
  state.pos = end;
  return true;
}

/** It gives up at code, which binds more tightly, and at another opener, which keeps the whole scan linear. */
function upToCloser(text: string, opener: string): string | undefined {
  const closer = CLOSERS[opener] ?? opener;
  for (let at = 0; at < text.length; at += text[at] === "\\" ? 2 : 1) {
    if (text.startsWith(closer, at)) return text.slice(0, at);
    if (text[at] === "`" || text.startsWith(opener, at)) break;
  }
  return undefined;
}

function isFormula(tex: string, opener: string, after: string): boolean {
  if (!tex.trim()) return false;
  if (opener === "$`") return true;
  const isTex = CLEARLY_TEX.test(tex);
  // Markdown's own escapes look the same: `\[1\]`, `\(optional\)`.
  if (opener === "\\[") return isTex || tex.includes("=");
  if (opener === "\\(") return isTex || !(PROSE.test(tex) || /^[a-z]{3,}$/i.test(tex));
  // That dollar opens the next price or variable.
  if (/^(?!th\b)[A-Za-z\d{($]|^_\w/.test(after)) return false;
  const [padsStart, padsEnd] = [/^\s/.test(tex), /\s$/.test(tex)];
  if (isTex && !VARIABLE.test(tex)) return padsStart === padsEnd || opener === "$$";
  if (PROSE.test(tex) || VARIABLE.test(tex) || UNFINISHED.test(tex.trim())) return false;
  return opener === "$$" ? !padsStart || /\w\s*[=+*<>]/.test(tex) : !padsStart && !padsEnd;
}

/** A formula on lines of its own, some of which might pass for list items or a heading's underline. */
function blockMath(state: StateBlock, startLine: number, endLine: number, silent: boolean): boolean {
  const textAt = (line: number): string =>
    state.src.slice((state.bMarks[line] ?? 0) + (state.tShift[line] ?? 0), state.eMarks[line]).trimEnd();
  const opener = DISPLAY.find((each) => textAt(startLine).startsWith(each));
  if (!opener || (state.sCount[startLine] ?? 0) - state.blkIndent >= 4) return false;
  const closer = CLOSERS[opener] ?? opener;
  const lines = [textAt(startLine).slice(opener.length)];
  while (!lines.at(-1)?.includes(closer)) {
    const line = startLine + lines.length;
    if (line >= endLine || lines.length >= MAX_FORMULA_LINES || (state.sCount[line] ?? 0) < state.blkIndent)
      return false;
    const text = textAt(line);
    if (!text || (opener !== closer && text.startsWith(opener))) return false;
    lines.push(text);
  }
  const text = lines.join("\n");
  const tex = text.slice(0, -closer.length);
  if (text.indexOf(closer) !== tex.length || tex.includes("`") || !tex.trim()) return false;
  if (lines[0] !== "" && !isFormula(tex, opener, "")) return false;
  if (silent) return true;
  state.line = startLine + lines.length;
  Object.assign(state.push("math", "", 0), { content: tex, markup: opener, map: [startLine, state.line] });
  return true;
}

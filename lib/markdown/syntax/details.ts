import type { MarkdownIt, StateBlock, StateCore, Token } from "markdown-it";
import { MAX_NESTING } from "../limits.ts";

const TAG_LINE = /^(?:<details(?: open(?:="(?:open|true)?")?)?>|<\/details>|<summary>)/i;
const OPEN = /^<details( open(?:="(?:open|true)?")?)?>/i;
const SUMMARY = /^<summary>(.*?)<\/summary>/is;
const CLOSE = "</details>";
const MAX_SUMMARY_LINES = 5;
const MAX_TAGS_IN_LINE = 8;

/** `<details>` and `<summary>` at the start of a line. Only a pair within one list item or quote becomes an element. */
export function details(parser: MarkdownIt): void {
  parser.block.ruler.before("lheading", "details_line", tagLine, { alt: ["paragraph", "reference", "blockquote"] });
  parser.core.ruler.after("block", "details", (state: StateCore) => {
    state.tokens = pairTags(splitParagraphs(state), state);
  });
}

/** Makes a line of tags a paragraph of its own, so that the list or table before it does not take it in. */
function tagLine(state: StateBlock, startLine: number, endLine: number, silent: boolean): boolean {
  const start = (state.bMarks[startLine] ?? 0) + (state.tShift[startLine] ?? 0);
  let text = state.src.slice(start, state.eMarks[startLine]);
  if (!TAG_LINE.test(text)) return false;
  if (silent) return true;
  state.line = startLine + 1;
  const limit = /<summary>/i.test(text) ? Math.min(endLine, startLine + MAX_SUMMARY_LINES) : 0;
  for (; state.line < limit && !/<\/summary>/i.test(text) && !state.isEmpty(state.line); state.line++) {
    text += `\n${state.getLines(state.line, state.line + 1, state.blkIndent, false)}`;
  }
  state.push("paragraph_open", "p", 1);
  Object.assign(state.push("inline", "", 0), { content: text.trim(), children: [], map: [startLine, state.line] });
  state.push("paragraph_close", "p", -1);
  return true;
}

/** Takes the tags off both ends of each paragraph, as `tag` and `summary` tokens that hold their source. */
function splitParagraphs(state: StateCore): Token[] {
  const result: Token[] = [];
  const piece = (type: string, content: string): Token => Object.assign(new state.Token(type, "", 0), { content });
  for (const token of state.tokens) {
    result.push(token);
    const inline = result.at(-2);
    if (token.type !== "paragraph_close" || !inline) continue;
    const [before, after]: [Token[], Token[]] = [[], []];
    let text = inline.content;
    while (before.length < MAX_TAGS_IN_LINE) {
      const tag = OPEN.exec(text)?.[0] ?? (isClose(text.slice(0, CLOSE.length)) ? text.slice(0, CLOSE.length) : "");
      const found = tag || SUMMARY.exec(text)?.[0];
      if (!found) break;
      before.push(piece(tag ? "tag" : "summary", found));
      text = text.slice(found.length).trimStart();
    }
    while (
      after.length < MAX_TAGS_IN_LINE &&
      isClose(text.slice(-CLOSE.length)) &&
      text.at(-CLOSE.length - 1) !== "\\"
    ) {
      after.unshift(piece("tag", text.slice(-CLOSE.length)));
      text = text.slice(0, -CLOSE.length).trimEnd();
    }
    if (before.length + after.length === 0) continue;
    inline.content = text;
    const paragraph = result.splice(-3);
    result.push(...before, ...(text ? paragraph : []), ...after);
  }
  return result;
}

function isClose(text: string): boolean {
  return text.toLowerCase() === CLOSE;
}

function pairTags(tokens: Token[], state: StateCore): Token[] {
  const scopes: Token[][] = [[]];
  for (const token of tokens) {
    const open = scopes.at(-1) ?? [];
    if (token.nesting === 1) scopes.push([]);
    else if (token.nesting === -1) scopes.pop();
    else if (token.type !== "tag") continue;
    else if (isClose(token.content)) pair(open.pop(), token);
    else if (open.push(token) > MAX_NESTING / 4) open.shift();
  }

  const block = (name: string, tag: string, content: string): Token[] => [
    new state.Token(`${name}_open`, tag, 1),
    Object.assign(new state.Token("inline", "", 0), { content, children: [] }),
    new state.Token(`${name}_close`, tag, -1),
  ];
  return tokens.flatMap((token, index) => {
    if (token.type === "details_open") {
      const next = tokens[index + 1];
      const title = next?.type === "summary" && SUMMARY.exec(next.content)?.[1]?.trim();
      return [token, ...block("summary", "summary", title || "Details")];
    }
    if (token.type === "summary" && tokens[index - 1]?.type === "details_open") return [];
    return token.type === "tag" || token.type === "summary" ? block("paragraph", "p", token.content) : token;
  });
}

function pair(open: Token | undefined, close: Token): void {
  if (!open) return;
  Object.assign(open, {
    type: "details_open",
    tag: "details",
    nesting: 1,
    info: OPEN.exec(open.content)?.[1] ? "open" : "",
  });
  Object.assign(close, { type: "details_close", tag: "details", nesting: -1 });
}

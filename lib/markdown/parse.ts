import MarkdownIt, { type MarkdownIt as Parser, type StateBlock, type Token } from "markdown-it";
import { MAX_BLOCK_TOKENS, MAX_LINE_VISITS, MAX_LINES, MAX_LINK_CHARS, MAX_NESTING } from "./limits.ts";
import { details } from "./syntax/details.ts";
import { footnotes } from "./syntax/footnotes.ts";
import { inlineTags } from "./syntax/inline-tags.ts";
import { math } from "./syntax/math.ts";
import { keepSurplusCells } from "./table.ts";

// It must open with a key, or a plan that starts with a rule would lose its first section to a code block.
const FRONT_MATTER = /^---[ \t]*\n(?=[\w-]+:)(?:.*\n){1,200}?(?:---|\.\.\.)[ \t]*(?:\n|$)/;

class TooComplex extends Error {}

/** The document's tokens, or nothing when it is past a limit. Their line numbers count the front matter. */
export function parse(source: string): Token[] | undefined {
  const text = source.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
  const frontMatter = FRONT_MATTER.exec(text)?.[0] ?? "";
  // A parser of its own, since it remembers the footnotes.
  const parser = createParser().use(math).use(footnotes).use(details).use(inlineTags);
  const tokens = tokenize(frontMatter.replace(/[^\n]/g, "") + text.slice(frontMatter.length), parser);
  if (!tokens || !frontMatter) return tokens;
  return [Object.assign(new MarkdownIt.Token("fence", "code", 0), { info: "yaml", content: frontMatter }), ...tokens];
}

/** The tokens from a parser made by `createParser`, or nothing past a limit. */
export function tokenize(text: string, parser: Parser): Token[] | undefined {
  if (text.split("\n").length > MAX_LINES) return undefined;
  try {
    const tokens = parser.parse(text, { visits: 0 });
    return inlinesFit(tokens.flatMap((token) => token.children ?? [])) ? tokens : undefined;
  } catch (error) {
    if (error instanceof TooComplex) return undefined;
    throw error;
  }
}

/** Models also write "ts:src/a.ts" and "ts title=a.ts". */
export function languageOf(fence: Token): string {
  return /[\w+#-]+/.exec(fence.info)?.[0].toLowerCase() ?? "";
}

export function createParser(): Parser {
  // At its own nesting limit markdown-it silently drops text, so ours comes first.
  const parser = new MarkdownIt({ html: false, linkify: true, maxNesting: MAX_NESTING + 2 });
  // Without a scheme, README.md and main.py would pass for host names.
  parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
  parser.block.State = class extends MarkdownIt.StateBlock {
    override push(type: string, tag: string, nesting: Token["nesting"]): Token {
      if (this.tokens.length >= MAX_BLOCK_TOKENS || this.level > MAX_NESTING) throw new TooComplex();
      if (type === "tr_close") keepSurplusCells(this);
      return super.push(type, tag, nesting);
    }
  };
  const countVisit = (state: StateBlock): false => {
    const visits = Number(state.env.visits) + 1;
    state.env.visits = visits;
    if (visits > MAX_LINE_VISITS || state.level > MAX_NESTING) throw new TooComplex();
    return false;
  };
  parser.block.ruler.before("table", "count", countVisit, { alt: ["paragraph", "reference", "blockquote", "list"] });
  return parser;
}

function inlinesFit(inlines: Token[]): boolean {
  let linkChars = 0;
  for (const token of inlines) {
    for (const [, value] of token.attrs ?? []) linkChars += String(value).length;
    if (token.level > MAX_NESTING) return false;
  }
  return linkChars <= MAX_LINK_CHARS;
}

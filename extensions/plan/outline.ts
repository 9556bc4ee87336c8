import MarkdownIt, { type Token } from "markdown-it";
import { sanitizeLine } from "../../lib/text/format.ts";

/** Depths below a heading's 1 to 6: a paragraph that starts in bold or with "Step 1", and one that ends in a colon. */
export const BOLD = 7;
export const LEAD_IN = 8;
export const LEAF = 9;

const MAX_LEAD_IN = 80;
const CHINESE_NUMBER = "[\\d一二三四五六七八九十]+";
/** "Step 1:", "Phase 2 —", "第三步". */
export const LABEL = new RegExp(
  String.raw`^(?:(?:step|phase|task|stage|milestone|part)\s*#?(\d+(?:\.\d+)*[a-z]?\b|(?<=\s)(?:[a-z]|one|two|three|four|five|six)(?=\s*(?:[.:)–—-]|$)))|(?:步骤|步驟|阶段|手順|ステップ)\s*(${CHINESE_NUMBER})|第(${CHINESE_NUMBER})(?:步|阶段))\s*[.:：、)–—-]?\s*`,
  "i",
);
export const NUMBER = /^\(?(\d+(?:\.\d+)*)(?:[.:)]\s+|[、．]\s*|\s+[–—-]\s+|(?<=\.\d+)\s+)/;

/** A heading or something that serves as one, an item of an outermost list, or a table's row. */
export interface Block {
  kind: "heading" | "ordered" | "bullet" | "row";
  /** Plain, without a leading emoji. A row's is empty. */
  text: string;
  depth: number;
  /** Its lines: an item's with all that it holds, a heading's alone. */
  span: [number, number];
  /** What follows a bold start in the same paragraph. */
  rest?: string;
  /** An ordered item's number as it is shown. */
  number?: number;
  /** A row's, with its table's header. */
  cells?: [header: string, cell: string][];
  children: Block[];
}

export function titleOf(markdown: string): string {
  const heading = blocksOf(markdown).find(({ depth, text }) => depth < BOLD && text !== "");
  return sanitizeLine(heading?.written ?? markdown.trim().split("\n", 1)[0] ?? "", 120) || "Untitled plan";
}

/** The plan as a tree, in which each heading holds what comes under it. */
export function outlineOf(markdown: string): Block[] {
  const root: Block[] = [];
  const open: Block[] = [];
  for (const block of blocksOf(markdown)) {
    while ((open.at(-1)?.depth ?? 0) >= block.depth) open.pop();
    (open.at(-1)?.children ?? root).push(block);
    if (block.kind === "heading") open.push(block);
  }
  return root;
}

export function withoutFrontMatter(markdown: string): string {
  return markdown.replace(/^---\n[\s\S]*?\n---\n/, "");
}

function blocksOf(markdown: string): (Block & { written: string })[] {
  const parser = new MarkdownIt();
  const tokens = parser.parse(withoutFrontMatter(markdown), {});
  const inline = (source: string): Token[] => parser.parseInline(source, {})[0]?.children ?? [];
  let header: string[] = [];
  let number = 0;
  const blocks = tokens.flatMap((token, at): Omit<Block, "children">[] => {
    const span = token.map ?? [0, 0];
    const { type, level } = token;
    if (type === "heading_open" && level === 0) {
      return [{ kind: "heading", text: plain(tokens[at + 1]?.children), depth: Number(token.tag.slice(1)), span }];
    }
    if (type === "paragraph_open" && level === 0) return headingsIn(tokens[at + 1]?.content ?? "", span[0], inline);
    if (type === "ordered_list_open" && level === 0) number = Number(token.attrGet("start") ?? 1);
    if (type === "list_item_open" && level === 1 && tokens[at + 2]?.type === "inline") {
      const text = plain(tokens[at + 2]?.children);
      return [
        { text, depth: LEAF, span, ...(token.info ? { kind: "ordered", number: number++ } : { kind: "bullet" }) },
      ];
    }
    if (type !== "tr_open" || level !== 2) return [];
    const cells: string[] = [];
    for (let next = at + 2; tokens[next]?.type === "inline"; next += 3) cells.push(plain(tokens[next]?.children));
    if (tokens[at - 1]?.type !== "thead_open") {
      return [
        { kind: "row", text: "", depth: LEAF, span, cells: cells.map((cell, column) => [header[column] ?? "", cell]) },
      ];
    }
    header = cells;
    return [];
  });
  return blocks.map((block) => ({
    ...block,
    written: block.text,
    text: block.text.replace(/^(?:\p{Extended_Pictographic}|\ufe0f|\u200d|\s)+/u, ""),
    children: [],
  }));
}

/** Line by line, since models often leave out the blank line between two such paragraphs. */
function headingsIn(paragraph: string, first: number, inline: (source: string) => Token[]): Omit<Block, "children">[] {
  const lines = paragraph.split("\n");
  return lines.flatMap((line, at): Omit<Block, "children">[] => {
    const span: Block["span"] = [first + at, first + at + 1];
    const text = plain(inline(line));
    const [, , bold, rest = ""] = /^(\*\*|__)(.+?)\1(.*)$/.exec(line.trim()) ?? [];
    const lead = plain(inline(bold ?? ""));
    const isNumbered = LABEL.test(text) || NUMBER.test(text);
    // Such as "**Step 1:** Add the table".
    const isBare = `${lead} `.replace(LABEL, "").replace(NUMBER, "").trim().length < 2;
    if (bold && !isBare && (at === 0 || isNumbered || rest === "" || lines[0]?.startsWith(line.slice(0, 2)))) {
      return [{ kind: "heading", text: lead, rest: rest.replace(/^[\s:：–—-]+/, ""), depth: BOLD, span }];
    }
    // "Step 2 needs a restart" is prose.
    const isLabelled = /[.:：、)–—-]\s*$/.test(LABEL.exec(text)?.[0] ?? "");
    if (bold ? isNumbered : isLabelled) return [{ kind: "heading", text, depth: BOLD, span }];
    // Right under a line of text, only "1." starts a list for Markdown. The writer meant one all the same.
    const [, number, item = ""] = /^(\d+)[.)] +(.+)/.exec(line) ?? [];
    if (number) return [{ kind: "ordered", number: Number(number), text: plain(inline(item)), depth: LEAF, span }];
    const leadsIn = at === lines.length - 1 && /[:：]$/.test(text) && text.length <= MAX_LEAD_IN;
    return leadsIn ? [{ kind: "heading", text, depth: LEAD_IN, span }] : [];
  });
}

function plain(tokens: Token[] | null | undefined): string {
  return (tokens ?? []).map(({ type, content }) => (type.endsWith("break") ? " " : content)).join("");
}

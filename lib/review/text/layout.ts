import { textOf } from "../../markdown/html.ts";
import type { Span } from "../view.ts";

const TOKEN = /<(\/?)(\w+)([^>]*)>|[^<]+/g;
const MAX_DEPTH = 8;
const BLOCK_TAG = /^(?:h[1-6]|p|pre|li|ul|ol|table|tr|td|th|blockquote|figure|figcaption|details|summary|div|section)$/;

/** A heading, a paragraph, a line of code, a cell, or the own text of a list item. */
export interface Block extends Span {
  /** On one line. */
  text: string;
  /** The headings above it, outermost first. */
  headings: string[];
  /** What leads into its list or table, the items that hold it, or the lines of code that it is indented under. */
  parents: string[];
  /** For what stands in a list: where the innermost one starts in the HTML. */
  list?: number;
  cell?: Cell;
}

export interface Cell {
  column: string;
  /** As many of the row's first cells as tell it from the table's other rows. */
  label: string;
  /** Every cell of its row. */
  row: string[];
}

/** Where the parts of a rendered document stand in its text. */
export interface Layout {
  /** In order. */
  blocks: Block[];
  /** The text of each diagram that is drawn, which a reader does not see until they unfold it. */
  diagrams: Span[];
}

/** `html` is from `lib/markdown`, where every `<` opens a tag. */
export function layoutOf(html: string): Layout {
  const layout: Layout = { blocks: [], diagrams: [] };
  const headings: string[] = [];
  /** For each open list its lead-in, and for each open item its first block. */
  const parents: string[] = [];
  const lists: number[] = [];
  let rows: (Block | undefined)[][] = [];
  let block: Block | undefined;
  let opened = "";
  let lastParagraph = "";
  let tableLeadIn = "";
  let diagram: number | undefined;
  let offset = 0;

  const endBlock = (): void => {
    if (!block) return;
    if (opened === "pre") for (const line of linesOf(block)) layout.blocks.push(line);
    else layout.blocks.push(Object.assign(block, { text: oneLine(block.text) }));
    lastParagraph = opened === "p" && parents.length === 0 ? block.text : "";
    if (/^h\d$/.test(opened)) headings.push(block.text);
    else if (/^t[dh]$/.test(opened)) rows.at(-1)?.splice(-1, 1, block);
    else if (parents.at(-1) === "" && parents.length % 2 === 0) parents.splice(-1, 1, oneLine(block.text));
    block = undefined;
  };

  for (const { 0: token, 1: closes, 2: tag, 3: attributes, index } of html.matchAll(TOKEN)) {
    if (!tag) {
      const text = textOf(token);
      if (!block && text.trim()) {
        // An item's later blocks belong to it as its first does.
        const holders = [...parents.slice(0, -1), tableLeadIn].filter(Boolean);
        block = {
          start: offset,
          end: offset,
          text: "",
          headings: headings.filter(Boolean),
          parents: holders,
          list: lists.at(-1),
        };
      }
      offset += text.length;
      if (block) Object.assign(block, { end: offset, text: block.text + text });
    }
    if (!tag || !BLOCK_TAG.test(tag)) continue;
    endBlock();
    opened = closes ? "" : tag;
    if (/^h\d$/.test(opened)) headings.length = Number(opened[1]) - 1;
    if (/^(?:ul|ol|li)$/.test(tag) && closes) parents.pop();
    else if (/^(?:ul|ol|li)$/.test(tag)) parents.push(tag === "li" ? "" : lastParagraph);
    if (/^[ou]l$/.test(tag) && closes) lists.pop();
    else if (/^[ou]l$/.test(tag)) lists.push(index);
    if (tag === "table") tableLeadIn = closes ? "" : lastParagraph;
    if (opened === "tr") rows.push([]);
    if (/^t[dh]$/.test(opened)) rows.at(-1)?.push(undefined);
    if (tag === "table" && closes) {
      labelCells(rows);
      rows = [];
    }
    if (tag !== "figure") continue;
    if (diagram !== undefined) layout.diagrams.push({ start: diagram, end: offset });
    diagram = attributes?.includes('class="diagram"') ? offset : undefined;
  }
  endBlock();
  return layout;
}

function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

function linesOf(code: Block): Block[] {
  const open: { indent: number; text: string }[] = [];
  return [...code.text.matchAll(/^([^\S\n]*)\S.*/gm)].map(({ 0: line, 1: blank = "", index }) => {
    while ((open.at(-1)?.indent ?? -1) >= blank.length) open.pop();
    const parents = [...code.parents, ...open.slice(-MAX_DEPTH).map(({ text }) => text)];
    const text = oneLine(line);
    open.push({ indent: blank.length, text });
    return { ...code, start: code.start + index, end: code.start + index + line.length, text, parents };
  });
}

function labelCells([header = [], ...rows]: (Block | undefined)[][]): void {
  const texts = rows.map((row) => row.map((cell) => cell?.text ?? ""));
  // A first column that only counts the rows names none of them, since the numbers shift.
  const from = texts.every(([first = ""]) => /^#?\d*\.?$/.test(first)) ? 1 : 0;
  const labels = texts.map((row) => row.slice(from).map((_, at) => row.slice(from, from + at + 1).join(" | ")));
  const uses = Map.groupBy(labels.flat(), (label) => label);
  for (const [at, row] of rows.entries()) {
    const label = labels[at]?.find((one) => uses.get(one)?.length === 1) ?? labels[at]?.at(-1) ?? "";
    for (const [column, block] of row.entries()) {
      if (block) block.cell = { column: header[column]?.text ?? "", label, row: texts[at] ?? [] };
    }
  }
}

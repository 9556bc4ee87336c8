import type { Rendered } from "../../markdown/render.ts";
import type { Span } from "../view.ts";
import { Passages } from "./anchor.ts";
import { type Block, type Cell, type Layout, layoutOf } from "./layout.ts";

/** A passage this long that stands once in each revision is the same passage wherever it went. */
const DISTINCTIVE = 16;
/** Bounds the work on an item that stands in very many lists. */
const MAX_RIVALS = 50;

/** One revision as rendered. It knows its sections, lists and tables, so that a thread does not jump to a look-alike. */
export class RenderedText {
  readonly passages: Passages;
  readonly #layout: Layout;
  readonly #byIdentity: Map<string, Block[]>;
  readonly #byText: Map<string, Block[]>;
  readonly #places: Set<string>;

  constructor({ html, text }: Pick<Rendered, "html" | "text">) {
    this.passages = new Passages(text);
    this.#layout = layoutOf(html);
    this.#byIdentity = Map.groupBy(this.#layout.blocks, identityOf);
    const { blocks } = this.#layout;
    this.#byText = Map.groupBy(blocks, ({ text }) => text);
    this.#places = new Set(blocks.flatMap(placesOf));
  }

  blockAt(offset: number): Block | undefined {
    return this.#layout.blocks.find(({ end }) => offset < end);
  }

  /** The text of `span` as a reader saw it. A selection that runs over a diagram also holds its folded source. */
  quote({ start, end }: Span): string {
    const { text } = this.passages;
    let [quote, at] = ["", start];
    for (const diagram of this.#layout.diagrams) {
      if (diagram.start < start || diagram.start >= end) continue;
      quote += `${text.slice(at, diagram.start)}[diagram]`;
      at = diagram.end;
    }
    return quote + text.slice(at, Math.max(at, end));
  }

  /** Where this revision's `span` stands in `other`, or nothing when its passage was changed or removed. */
  follow(span: Span, other: RenderedText): Span | undefined {
    const block = this.blockAt(span.start);
    if (!block || other.passages.text === this.passages.text) return this.passages.follow(span, other.passages);
    // Headings get renumbered, so an item that stands in several lists is known best by the others in its own.
    const lists = this.#listsInheriting(block, other);
    const alike = other.#byText.get(block.text) ?? [];
    if (lists.size > 0 && span.end <= block.end && (alike.length > 1 || !this.#sole(block.text))) {
      const [same, twin] = alike.filter(({ list }) => lists.has(list));
      const rivals = (this.#byText.get(block.text) ?? []).filter(({ list }) => list !== block.list);
      const isContested = rivals
        .slice(0, MAX_RIVALS)
        .some((rival) => this.#listsInheriting(rival, other).has(same?.list));
      if (same && !twin && !isContested) return this.#inBlock(span, block, other, same);
    }
    const found = this.#inSameBlock(span, block, other) ?? this.passages.follow(span, other.passages);
    const there = found && other.blockAt(found.start);
    if (!found || !there) return undefined;

    const [before, after] = [placesOf(block), placesOf(there)];
    const left = before.filter((place) => !after.includes(place));
    const entered = after.filter((place) => !before.includes(place));
    const isNewPlace = !entered.some((one) => this.#places.has(one));
    // A heading, an item or a row's label that was only reworded is gone from one revision and new in the other.
    const isRenamed = isNewPlace && !left.some((one) => other.#places.has(one));
    if (block.cell) return isRenamed && isSameRow(block.cell, there.cell) ? found : undefined;
    const isDistinctive = [this.passages.text.slice(span.start, span.end), block.text].some(
      (text) => text.length >= DISTINCTIVE && this.passages.standsOnce(text) && other.passages.standsOnce(text),
    );
    if (block.list !== undefined && !isDistinctive && !lists.has(there.list)) {
      // Nothing of its list is left beside it, so only the very same place, with no other list's items, will do.
      const hasStrangers = other.#siblingsOf(there).some(({ text }) => this.#sole(text));
      const wasAlone = this.#siblingsOf(block).length === 0;
      if (hasStrangers || (!wasAlone && left.length + entered.length > 0)) return undefined;
    }
    // A paragraph means the same wherever it moves, but an item under another heading is another task.
    return isRenamed || (isDistinctive && (isNewPlace || block.list === undefined)) ? found : undefined;
  }

  /** The block before `block`, if its text alone does not tell which one it is. */
  leadOf(block: Block): Block | undefined {
    const { blocks } = this.#layout;
    const hasTwin = (this.#byIdentity.get(identityOf(block))?.length ?? 0) > 1;
    return hasTwin ? blocks[blocks.indexOf(block) - 1] : undefined;
  }

  /** The same words of the block that has the same text in the same place, where each revision has just one. */
  #inSameBlock(span: Span, block: Block, other: RenderedText): Span | undefined {
    const [same, twin] = other.#byIdentity.get(identityOf(block)) ?? [];
    if (!same || twin || span.end > block.end || this.#byIdentity.get(identityOf(block))?.length !== 1)
      return undefined;
    return this.#inBlock(span, block, other, same);
  }

  #inBlock(span: Span, block: Block, other: RenderedText, same: Block): Span | undefined {
    const [own, theirs] = [
      this.passages.text.slice(block.start, block.end),
      other.passages.text.slice(same.start, same.end),
    ];
    const within = { start: Math.max(0, span.start - block.start), end: span.end - block.start };
    const found = new Passages(own).follow(within, new Passages(theirs));
    return found && { start: same.start + found.start, end: same.start + found.end };
  }

  /** The lists of `other` that hold those of an item's siblings which stand once in each revision. */
  #listsInheriting(block: Block, other: RenderedText): Set<number | undefined> {
    return new Set(this.#siblingsOf(block).flatMap(({ text }) => (this.#sole(text) && other.#sole(text)?.list) ?? []));
  }

  #siblingsOf(block: Block): Block[] {
    return block.list === undefined
      ? []
      : this.#layout.blocks.filter((one) => one.list === block.list && one !== block);
  }

  #sole(text: string): Block | undefined {
    const [only, second] = this.#byText.get(text) ?? [];
    return second ? undefined : only;
  }
}

/** All that a block stands under or in. */
function placesOf({ headings, parents, cell }: Block): string[] {
  return [
    ...headings.map((heading) => `heading ${heading}`),
    ...parents.map((parent) => `parent ${parent}`),
    ...(cell ? [`row ${cell.label}`, `column ${cell.column}`] : []),
  ];
}

function identityOf(block: Block): string {
  return [...placesOf(block), block.text].join("\n");
}

/** A label that has only gained or lost words at its end, as "SQS" and "SQS (FIFO)", still names its row. */
function isSameRow({ label }: Cell, other: Cell | undefined): boolean {
  const [one, two] = [`${label} `, `${other?.label} `];
  return other !== undefined && (one.startsWith(two) || two.startsWith(one));
}

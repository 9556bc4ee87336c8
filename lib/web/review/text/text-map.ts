import type { Span } from "../../../review/view.ts";

const BLOCKS = "h1, h2, h3, h4, h5, h6, p, li:not(:has(> p)), tr, pre";

export interface Selected extends Span {
  quote: string;
  /** The quote without the folded source of the diagrams that it runs over, if there are any. */
  seen?: string;
}

/** Translates between the rendered text's DOM and offsets in its text, which the server counts the same way. */
export class TextMap {
  readonly #root: HTMLElement;
  readonly #nodes: { node: Text; start: number }[] = [];
  readonly #text: string;

  constructor(root: HTMLElement) {
    this.#root = root;
    this.#text = root.textContent;
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    for (let start = 0; walker.nextNode(); start += (walker.currentNode as Text).length) {
      this.#nodes.push({ node: walker.currentNode as Text, start });
    }
  }

  rangeOf({ start, end }: Span): Range {
    const range = new Range();
    const [first, last] = [this.#nodeAt(start), this.#nodeAt(end - 1)];
    if (!first || !last || end > this.#text.length) return range;
    range.setStart(first.node, start - first.start);
    range.setEnd(last.node, end - last.start);
    return range;
  }

  /** Scrolls the span into the upper part of the view, unless it can be seen already. */
  reveal(span: Span): void {
    const range = this.rangeOf(span);
    for (const fold of this.#root.querySelectorAll("details"))
      if (fold.contains(range.startContainer)) fold.open = true;
    const main = this.#root.closest("main");
    if (!main) return;
    const [{ top, bottom }, view] = [range.getBoundingClientRect(), main.getBoundingClientRect()];
    if (top < view.top || bottom > view.bottom) main.scrollBy({ top: top - view.top - view.height / 3 });
  }

  /** The part of the selection that lies in the text, without white space at its ends. */
  selected(): Selected | undefined {
    const selection = getSelection();
    if (!selection || selection.isCollapsed || selection.rangeCount === 0) return undefined;
    const range = selection.getRangeAt(0);
    if (!range.intersectsNode(this.#root)) return undefined;
    const from = this.#offsetOf(range.startContainer, range.startOffset, 0);
    const text = this.#text.slice(from, this.#offsetOf(range.endContainer, range.endOffset, this.#text.length));
    const quote = text.trim();
    const start = from + text.indexOf(quote);
    const span = { start, end: start + quote.length };
    return quote === "" ? undefined : { ...span, quote, seen: this.#withoutDiagrams(span) };
  }

  #withoutDiagrams({ start, end }: Span): string | undefined {
    let [seen, at] = ["", start];
    for (const figure of this.#root.querySelectorAll("figure.diagram:not(.broken)")) {
      const from = this.#offsetOf(figure, 0, 0);
      if (from < start || from >= end) continue;
      seen += `${this.#text.slice(at, from)}[diagram]`;
      at = from + figure.textContent.length;
    }
    return seen ? seen + this.#text.slice(at, Math.max(at, end)) : undefined;
  }

  /** Selects the words that were selected in the revision before, if they are in the same place or stand only once. */
  selectAgain({ quote, start: before }: Selected): void {
    const isOnly = this.#text.indexOf(quote) === this.#text.lastIndexOf(quote);
    const start = this.#text.startsWith(quote, before) ? before : isOnly ? this.#text.indexOf(quote) : -1;
    if (start < 0) return;
    const range = this.rangeOf({ start, end: start + quote.length });
    getSelection()?.setBaseAndExtent(range.startContainer, range.startOffset, range.endContainer, range.endOffset);
  }

  /** Selects the next or the previous block, for those who work without a pointer. */
  selectBlock(step: 1 | -1, extend: boolean): void {
    const blocks = [...this.#root.querySelectorAll<HTMLElement>(BLOCKS)].filter(
      (block) => !block.closest("details:not([open])"),
    );
    const selection = getSelection();
    const current = this.selected() && selection?.getRangeAt(0);
    const edge = current && (step === 1 ? current.endContainer : current.startContainer);
    const at = edge ? blocks.findLastIndex((block) => block.contains(edge)) : -1;
    const top = this.#root.closest("main")?.getBoundingClientRect().top ?? 0;
    const block = at < 0 ? blocks.find((one) => one.getBoundingClientRect().top >= top) : blocks[at + step];
    if (!block || !selection) return;
    const range = new Range();
    range.selectNodeContents(block);
    if (extend && current) range.setStart(current.startContainer, current.startOffset);
    selection.setBaseAndExtent(range.startContainer, range.startOffset, range.endContainer, range.endOffset);
    block.scrollIntoView({ block: "nearest" });
  }

  #offsetOf(node: Node, offset: number, ifOutside: number): number {
    if (!this.#root.contains(node)) return ifOutside;
    const before = new Range();
    before.setStart(this.#root, 0);
    before.setEnd(node, offset);
    return before.toString().length;
  }

  #nodeAt(offset: number): { node: Text; start: number } | undefined {
    let [low, high] = [0, this.#nodes.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((this.#nodes[middle]?.start ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return this.#nodes[low];
  }
}

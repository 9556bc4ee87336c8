import { escapeHtml } from "../html/dom.ts";
import { MARKER_ATTRIBUTE } from "../html/to-markdown.ts";
import { attribute, children, descendants } from "./archive.ts";
import { type Level, nextNumber } from "./numbering.ts";
import { isCodeStyle, isFixedFont, linkHtml, type Paragraph, paragraphsToHtml } from "./paragraphs.ts";

/** A style's properties by their local names, with those it inherits. `names` lists it and its ancestors. */
type Style = Partial<Record<string, string>>;

/** Deleted text, speaker's notes (read apart), the templates of indexes, and what stands in for a picture. */
const NOT_SHOWN = /^(?:tracked-changes|notes|forms|binary-data|title|desc|.*-source|.*-decls)$/;
const ON_EVERY_SLIDE = /^(?:page-number|date-time|footer|header)$/;

/** Turns OpenDocument's text, which documents and slides share, into HTML. */
export class OpenText {
  readonly #declared = new Map<string, Element>();
  readonly #styles = new Map<string, Style>();
  /** How far each list has counted, by its id and by its style, for a later one that continues it. */
  readonly #counts = new Map<string, number[]>();
  /** The counts of the lists around the element that is being read. */
  readonly #open: number[][] = [];
  #notes: string[] = [];

  constructor(parts: Element[]) {
    for (const style of parts.flatMap((part) => [...descendants(part, "style"), ...descendants(part, "list-style")])) {
      this.#declared.set(`${attribute(style, "family") || "list"} ${attribute(style, "name")}`, style);
    }
  }

  html(element: Element | undefined): string {
    this.#notes = [];
    const html = this.#blocks(element);
    return html + this.#notes.map((note, index) => `<p>[${index + 1}] ${note}</p>`).join("");
  }

  style(element: Element, family: string): Style {
    return this.#named(family, attribute(element, "style-name"));
  }

  #named(family: string, name: string): Style {
    const key = `${family} ${name}`;
    const declared = this.#declared.get(key);
    const known = this.#styles.get(key);
    if (known || !declared) return known ?? {};
    const parent = this.#named(family, attribute(declared, "parent-style-name"));
    const own = children(declared).flatMap(({ attributes }) =>
      Array.from(attributes, (one) => [one.localName, one.value]),
    );
    const style = { ...parent, ...Object.fromEntries(own), names: `${name} ${parent.names ?? ""}` };
    this.#styles.set(key, style);
    return style;
  }

  #blocks(parent: Element | undefined, list = ""): string {
    return paragraphsToHtml(children(parent).map((element) => this.#block(element, list)));
  }

  /** `list` holds the style of the enclosing list, which an inner one inherits. */
  #block(element: Element, list: string): Paragraph {
    const name = element.localName;
    const role = attribute(element, "class");
    if (NOT_SHOWN.test(name) || ON_EVERY_SLIDE.test(role)) return { html: "" };
    if (name === "h") {
      return { html: this.#inline(element), tag: `h${Math.min(Number(attribute(element, "outline-level")) || 1, 6)}` };
    }
    if (name === "p") return { html: this.#inline(element), tag: this.#tagOf(element) };
    if (name === "table") return { html: this.#table(element) };
    if (name === "list") return { html: this.#list(element, attribute(element, "style-name") || list) };
    if (role === "title")
      return {
        html: descendants(element, "p")
          .map((p) => this.#inline(p))
          .join(" "),
        tag: "h2",
      };
    if (name === "frame" && children(element)[0]?.localName === "image") {
      const alt = [...children(element, "title"), ...children(element, "desc")].map(plainText).join(" ");
      return { html: `<img alt="${escapeHtml(alt || "no description")}">` };
    }
    return { html: this.#blocks(element, list) };
  }

  #tagOf(paragraph: Element): string {
    const style = this.style(paragraph, "paragraph");
    if (/(?:^| )Title /.test(style.names ?? "")) return "h1";
    const fontOf = ({ "font-name": name, "font-family": family }: Style): string | undefined => name ?? family;
    const runs = Array.from(paragraph.childNodes).filter((node) => node.textContent?.trim());
    const fonts = runs.map((run) => fontOf(this.style(run as Element, "text")) ?? fontOf(style));
    return isCodeStyle(style.names) || (runs.length > 0 ? fonts : [fontOf(style)]).every(isFixedFont) ? "pre" : "p";
  }

  #list(list: Element, style: string): string {
    const outer = this.#open.at(-1);
    const isContinued = attribute(list, "continue-numbering") === "true";
    const earlier = this.#counts.get(isContinued ? `style ${style}` : `id ${attribute(list, "continue-list")}`);
    const counts = outer ?? earlier ?? [];
    this.#counts.set(`style ${style}`, counts);
    if (attribute(list, "id")) this.#counts.set(`id ${attribute(list, "id")}`, counts);
    const levels = children(this.#declared.get(`list ${style}`)).map(levelOf);
    const depth = this.#open.push(counts) - 1;
    const items = children(list).map((item) => {
      // An item that only holds a deeper list has no number, nor has a list's header.
      const isCounted = item.localName === "list-item" && children(item)[0]?.localName !== "list";
      const restart = attribute(item, "start-value");
      const number = isCounted ? nextNumber(counts, levels, depth, restart ? Number(restart) : undefined) : "";
      return { number: escapeHtml(number), html: this.#blocks(item, style) };
    });
    this.#open.pop();
    // Numbered headings are stored as lists.
    if (descendants(list, "h").length > 0) {
      return items.map(({ number, html }) => html.replace(/^<(?:h\d|p)>/, (tag) => `${tag}${number} `)).join("");
    }
    return `<ul>${items.map(({ number, html }) => `<li ${MARKER_ATTRIBUTE}="${number}">${html}</li>`).join("")}</ul>`;
  }

  #table(table: Element): string {
    const cellHtml = (cell: Element): string => {
      const spans = `colspan="${repeatOf(cell, "columns-spanned")}" rowspan="${repeatOf(cell, "rows-spanned")}"`;
      return `<td ${spans}>${this.#blocks(cell)}</td>`.repeat(repeatOf(cell, "columns-repeated"));
    };
    const rows = rowsOf(table).map((row) => `<tr>${children(row, "table-cell").map(cellHtml).join("")}</tr>`);
    return `<table>${rows.join("")}</table>`;
  }

  #inline(parent: Element): string {
    return Array.from(parent.childNodes, (node) => {
      if (node.nodeType !== 1) return escapeHtml(plainText(node));
      const element = node as Element;
      const name = element.localName;
      if (name === "line-break") return "<br>";
      if (name === "s" || name === "tab") return plainText(element);
      if (name === "note" || name === "annotation") {
        const text = descendants(element, "p")
          .map((p) => this.#inline(p))
          .join(" ");
        return `[${this.#notes.push(name === "note" ? text : `Comment: ${text}`)}]`;
      }
      if (element.namespaceURI !== parent.namespaceURI) return this.#block(element, "").html;
      const html = linkHtml(this.#inline(element), name === "a" ? attribute(element, "href") : undefined);
      const style = this.style(element, "text");
      const tag = emphasisOf(style);
      return tag ? `<${tag}>${html}</${tag}>` : html;
    }).join("");
  }
}

function levelOf(level: Element, depth: number): Level {
  const shown = Number(attribute(level, "display-levels")) || 1;
  const numbers = Array.from({ length: depth + 1 }, (_, above) => `%${above + 1}`).slice(-shown);
  return {
    start: Number(attribute(level, "start-value") || 1),
    format: attribute(level, "num-format"),
    pattern: attribute(level, "num-prefix") + numbers.join(".") + attribute(level, "num-suffix"),
  };
}

function emphasisOf(style: Style): string | undefined {
  if (/^(?:super|[1-9])/.test(style["text-position"] ?? "")) return "sup";
  if ((style["text-line-through-style"] ?? "none") !== "none") return "s";
  if (style["font-weight"] === "bold") return "b";
  return style["font-style"] === "italic" ? "i" : undefined;
}

export function plainText(node: Node): string {
  if (node.nodeType !== 1) return node.nodeValue?.replace(/[ \t\r\n]+/g, " ") ?? "";
  const element = node as Element;
  if (element.localName === "s") return " ".repeat(Number(attribute(element, "c")) || 1);
  if (element.localName === "tab") return "\t";
  return element.localName === "line-break" ? "\n" : Array.from(element.childNodes, plainText).join("");
}

/** Rows may stand in groups, and the header's in one of their own. */
export function rowsOf(table: Element): Element[] {
  return children(table).flatMap((child) => {
    if (child.localName === "table-row") return child;
    return child.localName.includes("-row") ? rowsOf(child) : [];
  });
}

export function repeatOf(element: Element, what: `${"rows" | "columns"}-${"repeated" | "spanned"}`): number {
  return Number(attribute(element, `number-${what}`)) || 1;
}

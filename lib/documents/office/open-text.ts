import { escapeHtml } from "../html/dom.ts";
import { attribute, children, descendants } from "./archive.ts";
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
    const items = children(list).map((item) => this.#blocks(item, style));
    // Numbered headings are stored as lists.
    if (descendants(list, "h").length > 0) return items.join("");
    let depth = 0;
    for (let above = list.parentNode; above; above = above.parentNode) if (above.nodeName === list.nodeName) depth++;
    const level = children(this.#declared.get(`list ${style}`))[depth];
    const tag = attribute(level, "num-format") ? "ol" : "ul";
    return `<${tag}>${items.map((item) => `<li>${item}</li>`).join("")}</${tag}>`;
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
        const said = descendants(element, "p")
          .map((p) => this.#inline(p))
          .join(" ");
        return `[${this.#notes.push(name === "note" ? said : `Comment: ${said}`)}]`;
      }
      if (element.namespaceURI !== parent.namespaceURI) return this.#block(element, "").html;
      const html = linkHtml(this.#inline(element), name === "a" ? attribute(element, "href") : undefined);
      const style = this.style(element, "text");
      const tag = emphasisOf(style);
      return tag ? `<${tag}>${html}</${tag}>` : html;
    }).join("");
  }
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

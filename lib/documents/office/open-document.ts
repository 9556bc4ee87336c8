import { htmlToMarkdown } from "../html/to-markdown.ts";
import { blocks, link, sheet } from "../markdown.ts";
import { type Converted, ENCRYPTED, unreadable } from "../source.ts";
import { type Archive, attribute, children, descendants } from "./archive.ts";
import { OpenText, plainText, repeatOf, rowsOf } from "./open-text.ts";

export function convertOpenDocument(archive: Archive, format: string): Converted {
  const manifest = "META-INF/manifest.xml";
  if (archive.has(manifest) && archive.text(manifest).includes("encryption-data")) throw unreadable(ENCRYPTED);
  const content = archive.xml("content.xml");
  const [body] = children(children(content, "body")[0]);
  const text = new OpenText(archive.has("styles.xml") ? [archive.xml("styles.xml"), content] : [content]);
  const markdownOf = (element: Element | undefined): string => htmlToMarkdown(text.html(element));

  if (format === "odt") return { format, markdown: markdownOf(body) };
  if (format === "ods") {
    const sheets = children(body, "table").flatMap((table) => {
      const cells = sheetOf(table);
      const isHidden = text.style(table, "table").display === "false";
      return cells && [`## ${attribute(table, "name")}${isHidden ? " (hidden)" : ""}`, cells];
    });
    return { format, markdown: blocks(sheets) };
  }
  const slides = children(body, "page").flatMap((page, index) => {
    const notes = markdownOf(children(page, "notes")[0]);
    const isHidden = text.style(page, "drawing-page").visibility === "hidden";
    return [`[Slide ${index + 1}${isHidden ? ", hidden" : ""}]`, markdownOf(page), notes && `Notes: ${notes}`];
  });
  return { format, markdown: blocks(slides) };
}

/** Cells hold the text that the sheet showed. Empty cells and rows repeat to the sheet's edge, so are not stored. */
function sheetOf(table: Element): string {
  const rows: string[][] = [];
  const merged: { column: number; text: string; rows: number }[] = [];
  for (const element of rowsOf(table)) {
    const row: string[] = [];
    let column = 0;
    for (const cell of children(element)) {
      const shown = children(cell, "p").map(linkedText).join("\n") || attribute(cell, "value");
      const text = shown || (merged.findLast((above) => above.column === column && above.rows-- > 1)?.text ?? "");
      const repeat = repeatOf(cell, "columns-repeated");
      if (repeatOf(cell, "rows-spanned") > 1) merged.push({ column, text, rows: repeatOf(cell, "rows-spanned") });
      for (let copy = 0; text && copy < repeat; copy++) row[column + copy] = text;
      column += repeat;
    }
    for (let copy = 0; row.length > 0 && copy < repeatOf(element, "rows-repeated"); copy++) rows.push(row);
  }
  const comments = descendants(table, "annotation").map((comment) => {
    const [cell, text] = [comment.parentNode as Element, comment].map((one) =>
      children(one, "p").map(plainText).join(" "),
    );
    return `Comment on "${cell}": ${text}`;
  });
  return blocks([sheet(rows), ...comments]);
}

function linkedText(node: Node): string {
  const element = node as Element;
  if (/^(?:p|span)$/.test(element.localName)) return Array.from(node.childNodes, linkedText).join("");
  const [text, href] = [plainText(node), attribute(element, "href")];
  return href && href !== text && !href.startsWith("#") ? link(text, href) : text;
}

import { escapeHtml } from "../html/dom.ts";
import { htmlToMarkdown } from "../html/to-markdown.ts";
import { blocks } from "../markdown.ts";
import type { Converted } from "../source.ts";
import { type Archive, attribute, children, descendants } from "./archive.ts";
import { isFixedFont, linkHtml, type Paragraph, paragraphsToHtml } from "./paragraphs.ts";

/** What a relation's id stands for, in the slide at hand. */
type Targets = (id: string) => string | undefined;

const ON_EVERY_SLIDE = /^(?:sldNum|dt|ftr|hdr)$/;

export function convertPptx(archive: Archive, main: string): Converted {
  const parts = new Map(archive.relations(main).map(({ id, target }) => [id, target]));
  const slides = children(descendants(archive.xml(main), "sldIdLst")[0]).map((entry, index) => {
    const id = Array.from(entry.attributes).find(({ prefix, localName }) => prefix && localName === "id");
    const part = parts.get(id?.value ?? "") ?? "";
    const slide = archive.xml(part);
    const relations = archive.relations(part);
    const targets: Targets = (wanted) => relations.find(({ id }) => id === wanted)?.target;
    const textOf = (root: Element): string => htmlToMarkdown(shapeHtml(root, archive, targets));
    const notesPart = relations.find(({ kind }) => kind === "notesSlide")?.target;
    const notes = notesPart && textOf(archive.xml(notesPart));
    const isHidden = /^(?:0|false)$/.test(attribute(slide, "show"));
    return blocks([`[Slide ${index + 1}${isHidden ? ", hidden" : ""}]`, textOf(slide), notes && `Notes: ${notes}`]);
  });
  return { format: "pptx", markdown: blocks(slides) };
}

function shapeHtml(shape: Element, archive: Archive, targets: Targets): string {
  const inner = (parts: Element[]): string => parts.map((part) => shapeHtml(part, archive, targets)).join("");
  const related = (name: string): Element => archive.xml(targets(attribute(shape, name)) ?? "");
  switch (shape.localName) {
    case "sp": {
      const placeholder = descendants(shape, "ph")[0];
      const role = placeholder && (attribute(placeholder, "type") || "body");
      return ON_EVERY_SLIDE.test(role ?? "") ? "" : textHtml(shape, targets, role);
    }
    case "tbl": {
      const cell = (tc: Element): string => `<td>${textHtml(tc, targets)}</td>`;
      const rows = children(shape, "tr").map((tr) => `<tr>${children(tr, "tc").map(cell).join("")}</tr>`);
      return `<table>${rows.join("")}</table>`;
    }
    case "pic":
      return `<p><img alt="${escapeHtml(attribute(descendants(shape, "cNvPr")[0], "descr") || "no description")}"></p>`;
    case "chart":
      return chartHtml(related("id"), targets);
    // SmartArt
    case "relIds":
      return textHtml(related("dm"), targets, "body");
    case "AlternateContent":
      return inner(children(shape).slice(0, 1));
    default:
      return inner(children(shape));
  }
}

function textHtml(shape: Element | undefined, targets: Targets, role?: string): string {
  const paragraphs = descendants(shape, "p").map((p): Paragraph => {
    const html = children(p)
      .map((run) => runHtml(run, targets))
      .join("");
    const fonts = children(p, "r").map((run) => attribute(descendants(run, "latin")[0], "typeface"));
    if (fonts.length === 0) fonts.push(attribute(descendants(p, "latin")[0], "typeface"));
    if (/^(?:title|ctrTitle)$/.test(role ?? "")) return { html, tag: "h2" };
    if (fonts.every(isFixedFont)) return { html, tag: "pre" };
    const has = (bullet: string): boolean => descendants(p, bullet).length > 0;
    const isItem = html && !has("buNone") && (role === "body" || has("buChar") || has("buAutoNum"));
    const level = Number(attribute(children(p, "pPr")[0], "lvl"));
    return isItem ? { html, tag: "li", level, isNumbered: has("buAutoNum") } : { html, tag: "p" };
  });
  return paragraphsToHtml(paragraphs);
}

function runHtml(run: Element, targets: Targets): string {
  if (run.localName === "br") return "<br>";
  const text = descendants(run, "t")
    .map(({ textContent }) => escapeHtml(textContent))
    .join("");
  return text && linkHtml(text, targets(attribute(descendants(run, "hlinkClick")[0], "id")));
}

/** The numbers that a chart was drawn from, one row for each series. */
function chartHtml(chart: Element, targets: Targets): string {
  const values = (series: Element | undefined, ...names: string[]): string[] => {
    const found: string[] = [];
    for (const point of names.flatMap((name) => descendants(children(series, name)[0], "pt"))) {
      found[Number(attribute(point, "idx"))] ??= escapeHtml(point.textContent.trim());
    }
    return Array.from(found, (value) => value ?? "");
  };
  const all = descendants(chart, "ser");
  const rows = [
    ["Chart", ...values(all[0], "cat", "xVal")],
    ...all.map((series) => [values(series, "tx").join(" "), ...values(series, "val", "yVal")]),
  ];
  const title = textHtml(descendants(chart, "title")[0], targets);
  return `${title}<table>${rows.map((row) => `<tr><td>${row.join("<td>")}`).join("")}</table>`;
}

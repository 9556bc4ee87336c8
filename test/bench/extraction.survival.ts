import MarkdownIt from "markdown-it";
import type { Page } from "playwright-core";

/** The code blocks of a document, and its tables as rows of cells. */
export interface Contents {
  code: string[];
  tables: string[][][];
}

/** What Chromium finds in a page, so that the count owes nothing to the converter. `html` is the page without what it loads. */
export function contentsOfHtml(page: Page, source: string): Promise<Contents & { html: string }> {
  return page.evaluate((text) => {
    const { body } = new DOMParser().parseFromString(text, "text/html");
    const all = (root: Element, selector: string) => [...root.querySelectorAll(selector)];
    const unwanted = "script, style, link, img, svg, object, iframe, form, nav, [role=navigation], .linenos";
    for (const element of all(body, unwanted)) element.remove();
    const html = body.innerHTML;
    for (const lineBreak of all(body, "br")) lineBreak.replaceWith("\n");
    const code = all(body, "pre").map((pre) => pre.textContent);
    for (const pre of all(body, "pre")) pre.remove();
    const tables = [...body.querySelectorAll("table")]
      .filter((table) => !table.querySelector("table"))
      .map(({ rows }) =>
        [...rows].map(({ cells }) => [...cells].map((cell) => cell.textContent.trim()).filter(Boolean)),
      )
      .filter((rows) => rows.filter((cells) => cells.length > 1).length > 1);
    return { html, code: code.filter((block) => block.trim()), tables };
  }, source);
}

/** What a Markdown parser finds in the converter's result. */
function contentsOfMarkdown(markdown: string): { code: string[]; rows: string[][] } {
  const code: string[] = [];
  const rows: string[][] = [];
  const tokens = new MarkdownIt().parse(markdown, {});
  tokens.forEach(({ type, content }, index) => {
    if (type === "fence") code.push(content);
    if (type === "tr_open") rows.push([]);
    if (type !== "td_open" && type !== "th_open") return;
    const words = tokens[index + 1]?.children?.filter((child) => child.type !== "image").map((child) => child.content);
    rows.at(-1)?.push(letters(words?.join("").replace(/<br>|\(code \d+ below\)/g, "") ?? ""));
  });
  return { code, rows };
}

const letters = (text: string) => text.normalize("NFKC").replace(/[^\p{L}\p{N}]/gu, "");
/** A typesetter curls quotes, and marks where it wraps a line. */
const printed = (code: string) =>
  code
    .replace(/[\s←↩]/g, "")
    .replace(/[“”]/g, '"')
    .replace(/[‘’]/g, "'");
const lines = (code: string) =>
  `\n${code
    .replaceAll("\u00a0", " ")
    .replace(/[ \t]+$/gm, "")
    .replace(/^\n+|\n+$/g, "")}\n`;

/**
 * What of `source` the Markdown lacks. A code block survives if a fence holds its lines with their indentation, and a
 * table if each of its rows is a row of a table, cell by cell. On paper, lines wrap and blocks run over pages, so for
 * `isReflowed` a block's characters need only be fenced in order.
 */
export function lost(source: Contents, markdown: string, isReflowed = false): Contents {
  const found = contentsOfMarkdown(markdown);
  const form = isReflowed ? printed : lines;
  const fences = isReflowed ? [form(found.code.join(""))] : found.code.map(form);
  const hasRow = (cells: string[]) => {
    const wanted = cells.map(letters).filter(Boolean);
    return found.rows.some(
      (row) => row.reduce((next, cell) => next + Number(cell === wanted[next]), 0) === wanted.length,
    );
  };
  return {
    code: source.code.filter((block) => !fences.some((fence) => fence.includes(form(block)))),
    tables: source.tables.filter((rows) => !rows.every(hasRow)),
  };
}

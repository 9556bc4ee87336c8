// biome-ignore-all lint/suspicious/noControlCharactersInRegex: Word's marks are control characters
import { escapeHtml } from "../html/dom.ts";
import { htmlToMarkdown } from "../html/to-markdown.ts";
import type { Converted } from "../source.ts";
import { type Properties, type Run, readWordFile, STYLE, type WordFile } from "./doc-binary.ts";
import { isCodeStyle, isFixedFont, type Paragraph, paragraphsToHtml } from "./paragraphs.ts";

const DELETED = 0x0800;
const FONT = 0x4a4f;
const IN_TABLE = 0x2416;
const ENDS_ROW = 0x2417;
const LIST = 0x460b;
const LIST_LEVEL = 0x260a;
const TITLE_STYLE = 62;

const CELL_END = "\x07";
/** A field is its start mark, its instruction, a separator, the text that it shows, and its end mark. */
const INSTRUCTION = /\x13[^\x13-\x15]*[\x14\x15]/g;
const LINK = /\x13\s*HYPERLINK\s+&#34;([^\x13-\x15]*?)&#34;[^\x13-\x15]*\x14([^\x13-\x15]*)\x15/g;
const MARKS = /[\0-\x08\n-\x1f]/g;

/** Footnotes, headers, comments and text boxes follow the body, as the file stores them. */
export function convertDoc(word: Buffer, stream: (name: string) => Buffer | undefined): Converted {
  const file = readWordFile(word, stream);
  const body: Paragraph[] = [];
  let rows = "";
  let cell: Paragraph[] = [];
  let row = "";
  let runs: Run[] = [];
  for (const run of file.runs.flatMap(splitAtMarks)) {
    if (!run.character.get(DELETED)) runs.push(run);
    if (!/[\r\f\x07]$/.test(run.text)) continue;
    const paragraph = paragraphOf(runs, run.paragraph, file);
    runs = [];
    if (run.paragraph.get(ENDS_ROW)) {
      rows += `<tr>${row}</tr>`;
      row = "";
    } else if (run.text.endsWith(CELL_END)) {
      row += `<td>${paragraphsToHtml([...cell, paragraph])}</td>`;
      cell = [];
    } else if (run.paragraph.get(IN_TABLE)) cell.push(paragraph);
    else {
      if (rows) body.push({ html: `<table>${rows}</table>` });
      rows = "";
      body.push(paragraph);
    }
  }
  return { format: "doc", markdown: htmlToMarkdown(paragraphsToHtml(body)) };
}

function splitAtMarks(run: Run): Run[] {
  return run.text.split(/(?<=[\r\f\x07])/).map((text) => ({ ...run, text }));
}

function paragraphOf(runs: readonly Run[], properties: Properties, { styles, fonts }: WordFile): Paragraph {
  let html = escapeHtml(runs.map(({ text }) => text).join("")).replace(LINK, '<a href="$1">$2</a>');
  // Twice, since an instruction may hold a field of its own.
  html = html.replace(INSTRUCTION, "").replace(INSTRUCTION, "");
  html = html.replaceAll("\v", "<br>").replaceAll("\x1e", "-").replaceAll("\x02", "[note]").replace(MARKS, "");

  const { id = 0, name } = styles[properties.get(STYLE) ?? 0] ?? {};
  if (id === TITLE_STYLE) return { html, tag: "h1" };
  if (id >= 1 && id <= 9) return { html, tag: `h${Math.min(id, 6)}` };
  const written = runs.filter(({ text }) => /[!-\uffff]/.test(text));
  const isFixed = (written.length > 0 ? written : runs).every(({ character }) =>
    isFixedFont(fonts[character.get(FONT) ?? -1]),
  );
  if (isCodeStyle(name) || isFixed) return { html, tag: "pre" };
  return properties.get(LIST) ? { html, tag: "li", level: properties.get(LIST_LEVEL) } : { html, tag: "p" };
}

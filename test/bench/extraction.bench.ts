import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, globSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { unzipSync } from "fflate";
import type { Page } from "playwright-core";
import { parse } from "../../lib/documents/parse.ts";
import { containerOf } from "../../lib/documents/signature.ts";
import { openPage } from "../support/browser.ts";
import { makeScratch } from "../support/scratch.ts";
import { type Contents, contentsOfHtml, lost } from "./extraction.survival.ts";
import { table } from "./figures.ts";

const BAR = 0.98;
const PAGES_OF_EACH = 30;
/** Every fourth page goes through LibreOffice too. */
const SAVED_EVERY = 4;

/** Debian's packages, each made by another documentation tool. */
const MANUALS = {
  "python3.11-doc": "/usr/share/doc/python3.11/html",
  "postgresql-doc-15": "/usr/share/doc/postgresql-doc-15/html",
  "git-doc": "/usr/share/doc/git-doc",
  "sqlite3-doc": "/usr/share/doc/sqlite3",
  "apache2-doc": "/usr/share/doc/apache2-doc/manual/en",
  "debian-reference-en": "/usr/share/debian-reference",
};

const BOOK = "/usr/share/doc/debian-policy/policy.epub";
const TYPESET = "/usr/share/debian-reference/debian-reference.en.pdf";
const TAGGED_PDF = 'pdf:writer_pdf_Export:{"UseTaggedPDF":{"type":"boolean","value":"true"}}';

/** For each kind of source, what LibreOffice saves it as. */
const SAVED = {
  html: ["docx", "doc", "odt", "epub", TAGGED_PDF, "pdf"],
  fods: ["xlsx", "xls", "ods"],
  fodp: ["pptx", "odp"],
};

type Sample = Contents & { html: string };

/** Pages that have code or tables, evenly spread over the manual. */
function pagesOf(dir: string): string[] {
  const files = globSync(join(dir, "**/*.html")).sort();
  const rich = files.filter((file) => existsSync(file) && /<pre|<th/.test(readFileSync(file, "latin1")));
  return rich.filter((_, index) => index % Math.ceil(rich.length / PAGES_OF_EACH) === 0);
}

/** The sample's tables as sheets, or its tables and code as slides. */
function flatDocument(kind: "spreadsheet" | "presentation", { code, tables }: Contents): string {
  const paragraph = (text: string) =>
    `<text:p>${text
      .replace(/[&<>]/g, (c) => `&#${c.charCodeAt(0)};`)
      .replaceAll(" ", "<text:s/>")
      .replaceAll("\t", "<text:tab/>")}</text:p>`;
  const grids = tables.map((rows) => {
    const width = Math.max(...rows.map((row) => row.length));
    const cell = (text = "") => `<table:table-cell>${paragraph(text.replace(/\s+/g, " "))}</table:table-cell>`;
    const body = rows.map(
      (row) => `<table:table-row>${Array.from({ length: width }, (_, at) => cell(row[at])).join("")}</table:table-row>`,
    );
    return `<table:table>${"<table:table-column/>".repeat(width)}${body.join("")}</table:table>`;
  });
  const typed = (block: string) =>
    block.split("\n").map(paragraph).join("").replaceAll("<text:p>", '<text:p text:style-name="Typed">');
  const frames = [...grids, ...code.map((block) => `<draw:text-box>${typed(block)}</draw:text-box>`)];
  const slides = frames.map(
    (frame) => `<draw:page><draw:frame svg:width="20cm" svg:height="9cm">${frame}</draw:frame></draw:page>`,
  );
  const spaces = {
    office: "office",
    text: "text",
    table: "table",
    style: "style",
    draw: "drawing",
    fo: "xsl-fo-compatible",
    svg: "svg-compatible",
  };
  const declared = Object.entries(spaces).map(
    ([prefix, name]) => `xmlns:${prefix}="urn:oasis:names:tc:opendocument:xmlns:${name}:1.0"`,
  );
  return `<?xml version="1.0"?><office:document office:mimetype="application/vnd.oasis.opendocument.${kind}" ${declared.join(" ")}>
    <office:automatic-styles><style:style style:name="Typed" style:family="paragraph"><style:text-properties fo:font-family="Courier New"/></style:style></office:automatic-styles>
    <office:body><office:${kind}>${(kind === "spreadsheet" ? grids : slides).join("")}</office:${kind}></office:body></office:document>`;
}

async function contentsOfBook(browser: Page, file: string): Promise<Contents> {
  const chapters = unzipSync(readFileSync(file), { filter: ({ name }) => name.endsWith(".xhtml") });
  return contentsOfHtml(browser, Buffer.concat(Object.values(chapters)).toString());
}

/** In this process, which saves starting a thousand. */
async function markdownOf(file: string): Promise<string> {
  const bytes = readFileSync(file);
  const format = containerOf(bytes);
  const outcome = await parse(
    format ? { format, bytes } : { format: "html", text: bytes.toString(), url: "https://manual.example/" },
  );
  return "markdown" in outcome ? outcome.markdown : "";
}

export default async function extraction(): Promise<boolean> {
  if (
    ![...Object.values(MANUALS), BOOK, TYPESET].every(existsSync) ||
    spawnSync("soffice", ["--version"]).status !== 0
  ) {
    const office = "libreoffice-writer libreoffice-calc libreoffice-impress fonts-liberation fonts-wqy-microhei";
    console.log(
      `Not measured. On Debian 12: apt-get install ${Object.keys(MANUALS).join(" ")} debian-policy ${office}`,
    );
    return true;
  }
  const { root } = makeScratch({ git: false });
  const browser = await openPage("about:blank");
  const rows = [["", "files", "code blocks", "tables"]];
  let holds = true;

  async function measure(label: string, files: [string, Contents][]): Promise<void> {
    const all = { code: 0, tables: 0 };
    const kept = { ...all };
    for (const [name, contents] of files) {
      const missing = lost(contents, await markdownOf(name), /pdf|saved as epub/i.test(label));
      for (const kind of ["code", "tables"] as const) {
        all[kind] += contents[kind].length;
        kept[kind] += contents[kind].length - missing[kind].length;
      }
    }
    const cells = (["code", "tables"] as const).map((kind) => {
      if (all[kind] === 0) return "";
      const isUnder = kept[kind] / all[kind] < BAR;
      holds &&= !isUnder || (kind === "tables" && label.includes("untagged"));
      return `${((100 * kept[kind]) / all[kind]).toFixed(1)}% (${kept[kind]} of ${all[kind]})${isUnder ? " UNDER" : ""}`;
    });
    rows.push([label, String(files.length), ...cells]);
  }

  const samples: Sample[] = [];
  for (const [name, dir] of Object.entries(MANUALS)) {
    const files: [string, Sample][] = [];
    for (const file of pagesOf(dir)) files.push([file, await contentsOfHtml(browser, readFileSync(file, "utf8"))]);
    await measure(name, files);
    if (TYPESET.startsWith(dir)) {
      const whole = { code: files.flatMap(([, { code }]) => code), tables: files.flatMap(([, { tables }]) => tables) };
      await measure(`${name}, untagged PDF`, [[TYPESET, whole]]);
    }
    samples.push(...files.map(([, sample]) => sample).filter((_, index) => index % SAVED_EVERY === 0));
  }

  await measure("debian-policy, EPUB", [[BOOK, await contentsOfBook(browser, BOOK)]]);

  for (const [kind, formats] of Object.entries(SAVED)) {
    const sources = samples
      .map((sample) => (kind === "fods" ? { ...sample, code: [] } : sample))
      .filter(({ code, tables }) => code.length + tables.length > 0);
    const names = sources.map((sample, index) => {
      const flat = () => flatDocument(kind === "fods" ? "spreadsheet" : "presentation", sample);
      writeFileSync(
        join(root, `${index}.${kind}`),
        kind === "html" ? `<!doctype html><meta charset="utf-8">${sample.html}` : flat(),
      );
      return `${index}.${kind}`;
    });
    const options = ["--headless", `-env:UserInstallation=file://${root}/profile`];
    if (kind === "html") options.push("--infilter=HTML (StarWriter)");
    for (const format of formats) {
      execFileSync("soffice", [...options, "--convert-to", format, ...names], { cwd: root, stdio: "ignore" });
      const files: [string, Contents][] = [];
      for (const [index, { code, tables }] of sources.entries()) {
        const file = join(root, `${index}.${format.split(":")[0]}`);
        // The EPUB export itself drops header rows and indentation.
        files.push([file, { code, tables: format === "epub" ? (await contentsOfBook(browser, file)).tables : tables }]);
      }
      await measure(`saved as ${format === TAGGED_PDF ? "tagged pdf" : format.replace("pdf", "untagged pdf")}`, files);
    }
  }
  console.log(table(rows));
  console.log(`The bar is ${BAR * 100}%. Chromium counts the source, and markdown-it the result.`);
  console.log("Tables in an untagged PDF do not fail the run: such a file does not say where its cells are.");
  return holds;
}

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { unzipSync } from "fflate";
import { getDocumentProxy } from "unpdf";
import { PACK } from "../../build/dist.ts";
import { blocks } from "../markdown.ts";
import { type Converted, DAMAGED, ENCRYPTED, unreadable } from "../source.ts";
import { layOut } from "./layout.ts";
import { type TaggedCell, taggedCellsOf } from "./tags.ts";
import { fontMetricsOf, type TextRun, textRunOf } from "./text-runs.ts";

const STAMP_CHARS = 100;
const SCANNED_PAGE_BYTES = 10_000;

/** What is read of a form field or a comment. */
interface Annotation {
  subtype: string;
  fieldName?: string;
  fieldValue?: string | string[] | null;
  contentsObj?: { str: string };
}

/** Without these, CJK fonts that a PDF only names give no text. cmaps.md has their origin and licence. */
class CharacterMaps {
  async fetch({ filename }: { filename: string }): Promise<Uint8Array | undefined> {
    const archive = readFileSync(join(PACK, "lib", "documents", "pdf", "cmaps.zip"));
    return unzipSync(archive, { filter: ({ name }) => name === filename })[filename];
  }
}

export async function convertPdf(bytes: Uint8Array): Promise<Converted> {
  // PDF.js would rebuild what it can of a file that is cut off, and the missing part would go unnoticed.
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  if (buffer.lastIndexOf("%%EOF") <= buffer.lastIndexOf(" obj")) throw unreadable(DAMAGED);
  const pdf = await getDocumentProxy(new Uint8Array(bytes), { BinaryDataFactory: CharacterMaps }).catch(
    (error: Error) => {
      throw error.name === "PasswordException" ? unreadable(ENCRYPTED) : error;
    },
  );

  const pages: { runs: TextRun[]; annotations: string[] }[] = [];
  for (let number = 1; number <= pdf.numPages; number++) {
    const page = await pdf.getPage(number);
    const { items, styles } = await page.getTextContent({ includeMarkedContent: true });
    // If the tags are broken, tables are inferred from positions.
    const taggedCells = taggedCellsOf(await page.getStructTree().catch(() => null));
    const open: (TaggedCell | undefined)[] = [];
    const runs: TextRun[] = [];
    for (const item of items) {
      if (!("str" in item)) {
        if (item.type === "endMarkedContent") open.pop();
        else open.push(taggedCells.get(item.id) ?? open.at(-1));
      } else if (item.str.trim()) runs.push({ ...textRunOf(item, styles), tagged: open.at(-1) });
    }
    pages.push({ runs, annotations: (await page.getAnnotations()).flatMap(annotationText) });
    page.cleanup();
  }
  const isBlank = pages.every(({ runs, annotations }) => runs.length + annotations.length === 0);
  if (isBlank) throw unreadable("it has no text layer, so it is probably scanned. Run OCR on it first.");

  const metrics = fontMetricsOf(pages.flatMap(({ runs }) => runs));
  const texts = pages.map(({ runs, annotations }) => blocks([layOut(runs, metrics), ...annotations]));
  const { Title } = (await pdf.getMetadata()).info as { Title?: string };
  return {
    format: "pdf",
    title: Title,
    markdown: blocks(texts.flatMap((text, index) => [`[Page ${index + 1}]`, text || "(No text: blank or scanned.)"])),
    warning: scanWarning(texts, buffer),
  };
}

/** A scanner may stamp a line on each page. Then most pages have little text, in a file that is large with pictures. */
function scanWarning(texts: string[], file: Buffer): string | undefined {
  const sparse = texts.filter((text) => text.length < STAMP_CHARS).length;
  const isLarge = file.length > texts.length * SCANNED_PAGE_BYTES;
  const isStamped = sparse > texts.length / 2 && isLarge && /\/Subtype\s*\/Image/.test(file.toString("latin1"));
  const suspect = isStamped ? sparse : texts.filter((text) => !text).length;
  if (suspect === 0) return undefined;
  return `Pages with ${isStamped ? "next to no" : "no"} text, which may be scanned: ${suspect} of ${texts.length}.`;
}

function annotationText({ subtype, fieldName, fieldValue, contentsObj }: Annotation): string[] {
  if (fieldValue?.length) return [`Field ${fieldName}: ${fieldValue}`];
  return contentsObj?.str && subtype !== "Link" && subtype !== "Popup" ? [`Comment: ${contentsObj.str}`] : [];
}

import { XMLSerializer } from "@xmldom/xmldom";
import { type Archive, children, descendants } from "./archive.ts";
import { numbersOf } from "./docx-numbers.ts";
import { linearText } from "./equation.ts";

/** A paragraph's number passes through mammoth between two noncharacters, which no text holds. */
export const PARAGRAPH_NUMBER = /\ufdd0(.*?)\ufdd1/;

/** The document with what Word works out and mammoth drops, equations and paragraph numbers, written in as text. */
export function withComputedText(archive: Archive, main: string, styles: Element | undefined): Uint8Array {
  const relations = archive.relations(main).filter(({ target }) => archive.has(target));
  const rules = relations.find(({ kind }) => kind === "numbering");
  const numbering = rules && archive.xml(rules.target);
  const notes = relations.filter(({ kind }) => /^(?:footnotes|endnotes|comments)$/.test(kind));
  const edits = new Map<string, string>();
  for (const part of [main, ...notes.map(({ target }) => target)]) {
    if (!numbering && !archive.text(part).includes("oMath")) continue;
    const root = archive.xml(part);
    const numbers = numbersOf(root, numbering, styles);
    for (const [paragraph, number] of numbers) {
      const first = children(paragraph).find(({ localName }) => localName !== "pPr");
      paragraph.insertBefore(runOf(root, `\ufdd0${number}\ufdd1`), first ?? null);
    }
    const equations = [...descendants(root, "oMathPara"), ...descendants(root, "oMath")];
    for (const equation of equations) equation.parentNode?.replaceChild(runOf(root, linearText(equation)), equation);
    if (numbers.size + equations.length > 0) edits.set(part, new XMLSerializer().serializeToString(root));
  }
  return edits.size > 0 ? archive.edited(edits) : archive.bytes;
}

function runOf({ ownerDocument, namespaceURI }: Element, text: string): Element {
  const run = ownerDocument.createElementNS(namespaceURI, "w:r");
  run.appendChild(ownerDocument.createElementNS(namespaceURI, "w:t")).appendChild(ownerDocument.createTextNode(text));
  return run;
}

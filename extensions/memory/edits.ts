import { hash } from "node:crypto";
import type { NotesFile } from "./note-files.ts";
import { itemOf, LEADS_IN, type Note, parseNotes } from "./notes.ts";

/**
 * An edit of some lines, with enough context to undo it later. The history stores it as JSON. Lines have no endings.
 */
export interface Splice {
  at: number;
  removed: string[];
  added: string[];
  /** How many of the added lines only lead up to the note: a blank line, a heading. */
  lead: number;
  /** The nearest line above that is not blank, and how many blank ones follow it. */
  above?: { line: string; gap: number };
  /** Where the removed note stood. Changes that 0.1.0 recorded have none. */
  place?: Place;
  /** The id of the change that this one reverts. */
  undoes?: number;
}

interface Place {
  heading: string;
  /** How many of the removed lines only led up to the note. */
  lead: number;
  /** The first line of the next note, if that was under the same heading. */
  next?: string;
  /** Digests of the file's other headings, which tell a reworded heading from another section's. */
  others: string[];
}

const OWN_HEADING = "## Notes";
/** How many lines that read alike are tried as a note's old place. */
const MAX_TRIED = 5;

const digestOf = (heading: string): string => hash("sha256", heading).slice(0, 6);
const stripEnding = (line: string): string => line.replace(/[\r\n]+$/, "");

/** Appends a note, under a heading of its own if it would otherwise fall under an unrelated heading or lead-in. */
export function spliceToAdd({ lines, notes }: Pick<NotesFile, "lines" | "notes">, text: string): Splice {
  const last = notes.at(-1);
  const heading = lines.findLast((line) => /^#{1,6}\s/.test(line))?.trim() ?? "";
  const hasLeadIn = [last?.heading, !last?.marker && last?.text].some((text) => LEADS_IN.test(text || ""));
  const needsHeading =
    hasLeadIn || (heading.startsWith("##") && heading !== OWN_HEADING) || last?.text === heading.replace(/^#+\s+/, "");
  const isListed = last !== undefined && last.to === lines.length && /^[-*+] $/.test(last.marker);
  const gap = lines.at(-1)?.trim() && (needsHeading || !isListed) ? [""] : [];
  const lead = [...gap, ...(needsHeading ? [OWN_HEADING, ""] : [])];
  const item = itemOf(text, isListed && !needsHeading ? last.marker : "- ");
  return { at: lines.length, removed: [], added: [...lead, ...item], lead: lead.length };
}

/** Without `text`, the note is removed. */
export function spliceToReplace(file: NotesFile, note: Note, text?: string): Splice {
  const [{ lines }, { from, to, marker }] = [file, note];
  // A paragraph stays one, unless its new text would read as something else.
  const isProse =
    !marker && to - from === 1 && !lines[from - 1]?.trim() && !lines[to]?.trim() && /^\p{L}.*$/u.test(text ?? "");
  const itemMarker = /^\s*(?:[-*+]|\d+[.)]) $/.test(marker) ? marker : "- ";
  const added = text === undefined ? [] : isProse ? text.split("\n") : itemOf(text, itemMarker);
  return { at: from, removed: lines.slice(from, to).map(stripEnding), added, lead: 0, ...positionOf(file, note, 0) };
}

/** What is needed to put `note` back, if it goes along with the `lead` lines above it. */
function positionOf({ lines, notes }: NotesFile, note: Note, lead: number): Pick<Splice, "above" | "place"> {
  const from = note.from - lead;
  const filled = lines.slice(0, from).findLastIndex((line) => line.trim() !== "");
  const after = notes[notes.indexOf(note) + 1];
  const others = [...new Set(notes.map(({ heading }) => heading))].filter((heading) => heading !== note.heading);
  return {
    above: filled < 0 ? undefined : { line: stripEnding(lines[filled] ?? ""), gap: from - filled - 1 },
    place: {
      heading: note.heading,
      lead,
      next: after?.heading === note.heading ? stripEnding(lines[after.from] ?? "") : undefined,
      others: others.map(digestOf),
    },
  };
}

/**
 * The splice that undoes `done` in the current file. Undefined if the note has changed, or its place cannot be found.
 */
export function spliceToUndo(file: NotesFile, done: Splice): Splice | undefined {
  const added = done.added.slice(done.lead);
  if (added.length === 0) return spliceToRestore(file, done);
  const plain = file.lines.map(stripEnding);
  const matchesAt = (wanted: string[], at: number): boolean =>
    wanted.every((line, index) => plain[at + index]?.trimEnd() === line.trimEnd());
  const [note] = file.notes
    .filter(({ from, to }) => (done.removed.length > 0 || to - from === added.length) && matchesAt(added, from))
    .sort((one, other) => Math.abs(one.from - done.at - done.lead) - Math.abs(other.from - done.at - done.lead));
  if (!note) return undefined;
  const end = note.from + added.length;
  const lead = end === plain.length && matchesAt(done.added, note.from - done.lead) ? done.lead : 0;
  const at = note.from - lead;
  return { at, removed: plain.slice(at, end), added: done.removed, lead: 0, ...positionOf(file, note, lead) };
}

/** Puts a removed note back under its own heading, recreated if need be, since a heading can reverse its meaning. */
function spliceToRestore(
  { scope, lines, notes }: NotesFile,
  { at: was, removed, above, place }: Splice,
): Splice | undefined {
  const plain = lines.map(stripEnding);
  const nearestFirst = (line: string | undefined, to = was): number[] =>
    plain
      .flatMap((each, index) => (each === line ? index : []))
      .sort((one, other) => Math.abs(one - to) - Math.abs(other - to))
      .slice(0, MAX_TRIED);
  const afterAbove = (above ? nearestFirst(above.line, was - above.gap - 1) : [-1]).map((anchor) => {
    let at = anchor + 1;
    for (let gap = above?.gap ?? was; gap > 0 && plain[at]?.trim() === ""; gap--) at++;
    return at;
  });
  const beforeNext = nearestFirst(place?.next);
  const insertAt = (at: number, added = removed, lead = place?.lead ?? 0): Splice => ({
    // Never into the middle of another note.
    at: at === was ? at : (notes.find(({ from, to }) => from < at && at < to)?.to ?? at),
    removed: [],
    added,
    lead,
  });
  if (!place) return above && afterAbove[0] !== undefined ? insertAt(afterAbove[0]) : undefined;

  const own = removed.slice(place.lead);
  const headingOf = ({ at, added, lead }: Splice): string | undefined =>
    parseNotes(scope, plain.toSpliced(at, 0, ...added)).find(({ from }) => from === at + lead)?.heading;
  const alike = notes.filter(({ heading }) => heading === place.heading);
  const lastHeading = place.heading.split(" › ").at(-1) ?? "";
  const headings = plain.flatMap((line, index) =>
    line.replace(/^#+\s*/, "").trim() === lastHeading && line ? index + 1 : [],
  );
  const inSection = [
    ...beforeNext,
    alike.findLast(({ to }) => to <= was)?.to ?? alike[0]?.from ?? [],
    ...headings.slice(0, MAX_TRIED),
  ].flat();
  const found = [...afterAbove.map((at) => insertAt(at)), ...inSection.map((at) => insertAt(at, own, 0))].find(
    (splice) => headingOf(splice) === place.heading,
  );
  if (found) return found;
  const depth = (heading: string): number => heading.split(" › ").length;
  const reworded = [...afterAbove, ...beforeNext]
    .map((at) => insertAt(at, own, 0))
    .find((splice) => {
      const heading = headingOf(splice);
      return heading && depth(heading) >= depth(place.heading) && !place.others.includes(digestOf(heading));
    });
  if (reworded) return reworded;
  if (place.heading === "") return insertAt(0, own, 0);
  const title = plain.findLast((line) => /^#\s/.test(line))?.replace(/^#\s+/, "");
  const heading = place.heading.startsWith(`${title} › `) ? place.heading.slice(`${title} › `.length) : place.heading;
  const lead = [...(plain.at(-1)?.trim() ? [""] : []), `## ${heading}`, ""];
  return insertAt(plain.length, [...lead, ...own], lead.length);
}

/** The file's new text. Every other line keeps its bytes, and new ones end as the file's do. */
export function applySplice({ lines, bom }: NotesFile, { at, removed, added }: Splice): string {
  const ending = /\r\n?|\n/.exec(lines[0] ?? "")?.[0] ?? "\n";
  const before = lines.slice(0, at).join("");
  const missingEnding = added.length > 0 && /[^\r\n]/.test(before.at(-1) ?? "") ? ending : "";
  return (
    bom +
    before +
    missingEnding +
    added.map((line) => line + ending).join("") +
    lines.slice(at + removed.length).join("")
  );
}

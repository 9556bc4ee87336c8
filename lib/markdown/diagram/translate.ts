import { sanitizeLine, stripControlChars } from "../../text/format.ts";
import { MAX_DIAGRAM_CHARS, MAX_DIAGRAM_LINE_CHARS, MAX_DIAGRAM_PARTS } from "../limits.ts";
import { translateClass } from "./class.ts";
import { translateEr } from "./er.ts";
import { translateFlowchart } from "./flowchart.ts";
import { translateSequence } from "./sequence.ts";
import { translateState } from "./state.ts";
import { DiagramError, type Translation, tooLarge } from "./translation.ts";

export interface Diagram extends Translation {
  kind: string;
  title: string;
}

const KINDS = [
  { header: /^(?:graph|flowchart(?:-elk)?)$/, kind: "Flowchart", translate: translateFlowchart },
  { header: /^sequenceDiagram$/, kind: "Sequence diagram", translate: translateSequence },
  { header: /^stateDiagram(?:-v2)?$/, kind: "State diagram", translate: translateState },
  { header: /^classDiagram(?:-v2)?$/, kind: "Class diagram", translate: translateClass },
  { header: /^erDiagram$/, kind: "Entity relationship diagram", translate: translateEr },
];

const FRONT_MATTER = /^---[ \t]*\n(?:.*\n)*?[ \t]*---[ \t]*\n/;
const COMMENTS_AND_DIRECTIVES =
  /%%\{[\s\S]*?\}%%|^[ \t]*(?:%%|acc(?:Title|Descr)[ \t]*:).*|^[ \t]*accDescr[ \t]*\{[^}]*\}/gm;
// In the other kinds, "title" may be the name of a box or a member.
const SEQUENCE_TITLE = /^[ \t]*title(?::| (?![ \t]*-))(.*)/m;

/** Reads Mermaid source, or throws a `DiagramError`. */
export function translate(source: string): Diagram {
  if (source.length > MAX_DIAGRAM_CHARS) throw tooLarge(MAX_DIAGRAM_CHARS, "characters");
  // Runs of blanks mean nothing in Mermaid, and would make the patterns that read it backtrack.
  const text = stripControlChars(source)
    .replace(/[^\S\n]+/g, " ")
    .trimStart();
  if (text.split("\n").some((line) => line.length > MAX_DIAGRAM_LINE_CHARS)) {
    throw tooLarge(MAX_DIAGRAM_LINE_CHARS, "characters in one line");
  }
  const frontMatter = FRONT_MATTER.exec(text)?.[0] ?? "";
  const [, header = "", rest = ""] =
    /^\s*([^\s;]*);?(.*)/s.exec(text.slice(frontMatter.length).replace(COMMENTS_AND_DIRECTIVES, "")) ?? [];
  const reader = KINDS.find((each) => each.header.test(header));
  if (header && !reader) {
    throw new DiagramError(`“${sanitizeLine(header, 40)}” is not a supported kind`);
  }

  const titleLine = header === "sequenceDiagram" ? SEQUENCE_TITLE.exec(rest) : null;
  const title = titleLine?.[1] ?? /^title: *(["']?)(.*)\1 *$/m.exec(frontMatter)?.[2] ?? "";
  const translation = reader?.translate(titleLine ? rest.replace(SEQUENCE_TITLE, "") : rest);
  if (!reader || !translation?.boxes) throw new DiagramError("it is empty");
  if (translation.boxes + translation.arrows > MAX_DIAGRAM_PARTS) throw tooLarge(MAX_DIAGRAM_PARTS, "boxes and arrows");
  return { ...translation, kind: reader.kind, title: sanitizeLine(title) };
}

import { type Box, Graph } from "./graph.ts";
import { readLabel } from "./label.ts";
import { NAME, statement, statementsOf, type Translation, unreadable } from "./translation.ts";

const STATE = String.raw`(\[\*\]|${NAME})(?::::([\w-]+))?`;
const TRANSITION = statement`${STATE}\s*-->\s*${STATE}(?:\s*:(.*))?`;
const DECLARATION = statement`state\s+(?:("[^"]*")\s+as\s+)?(${NAME})\s*(?:(\{)|<<(choice|fork|join)>>)?`;
const DESCRIPTION = statement`${STATE}(?:\s*:(.*))?`;
const NOTE = statement`[Nn]ote\s+(?:left|right)\s+of\s+(${NAME})\s*:(.*)`;
const LONG_NOTE = /^([ \t]*note [^:\n]+)\n(.*?)\n[ \t]*end note[ \t]*$/gims;

/** Drawn as a flowchart, because the library's own state diagrams lose notes, choices and late descriptions. */
export function translateState(body: string): Translation {
  const graph = new Graph();
  const oneLineNotes = body.replace(
    LONG_NOTE,
    (_, head: string, text: string) => `${head}:${text.replaceAll("\n", "<br>")}`,
  );
  for (const [index, line] of statementsOf(oneLineNotes).entries()) {
    const understood =
      (line === "}" && graph.closeGroup()) ||
      line === "hide empty description" ||
      readTransition(graph, line) ||
      readDeclaration(graph, line) ||
      readNote(graph, line, index) ||
      readDescription(graph, line) ||
      graph.readSetting(line);
    if (!understood) throw unreadable(line);
  }
  return graph.translate();
}

function state(graph: Graph, name: string, className?: string, terminal = "● start"): Box {
  // Each composite state has a start and an end of its own.
  const box =
    name === "[*]"
      ? Object.assign(graph.box(`${terminal} ${graph.group?.id}`, "([ ])"), { label: [terminal] })
      : graph.box(name, "( )");
  if (className) box.classes.push(className);
  return box;
}

function readTransition(graph: Graph, line: string): boolean {
  const [, from, fromClass, to, toClass, label = ""] = TRANSITION.exec(line) ?? [];
  if (!from || !to) return false;
  const link = { line: "solid", start: "", end: ">", label: readLabel(label) } as const;
  graph.connect(state(graph, from, fromClass), state(graph, to, toClass, "◉ end"), link);
  return true;
}

function readDeclaration(graph: Graph, line: string): boolean {
  const [, label, name, brace, kind] = DECLARATION.exec(line) ?? [];
  if (!name) return false;
  const box = state(graph, name);
  if (label) box.label = readLabel(label);
  if (kind) Object.assign(box, kind === "choice" ? { shape: "{ }", label: [""] } : { shape: "[[ ]]", label: [kind] });
  if (brace) graph.openGroup(box);
  return true;
}

function readNote(graph: Graph, line: string, index: number): boolean {
  const [, name, text = ""] = NOTE.exec(line) ?? [];
  if (!name) return false;
  const note = Object.assign(graph.box(`note ${index}`), { label: readLabel(text), style: "stroke-dasharray:4 4" });
  graph.connect(state(graph, name), note, { line: "dotted", start: "", end: "", label: [] });
  return true;
}

function readDescription(graph: Graph, line: string): boolean {
  const [, name, className, text] = DESCRIPTION.exec(line) ?? [];
  if (name) state(graph, name, className).label.push(...(text ? readLabel(text) : []));
  return name !== undefined;
}

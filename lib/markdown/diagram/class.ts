import { encodeLabel, encodeWord, readLabel } from "./label.ts";
import {
  assertDistinctTitles,
  NAME,
  statement,
  statementsOf,
  type Translation,
  unclosed,
  unreadable,
} from "./translation.ts";

const CLASS = String.raw`(${NAME}|\x60[^\x60]+\x60)(~[^:"]+?~+)?`;
const END = String.raw`<\||\|>|[<>*]|o(?![a-z\d_])|(?<=\s)o`;
const DECLARATION = statement`class\s+${CLASS}(?:\["([^"]*)"\])?(?::::[\w-]+)?\s*(<<.+>>)?\s*(\{)?`;
const RELATION = statement`${CLASS}\s*("[^"]*")?\s*(${END})?(--|\.\.)(${END})?\s*("[^"]*")?\s*${CLASS}(?:\s*:(.*))?`;
const MEMBER = statement`${CLASS}\s*:(.+)`;
const ANNOTATION = statement`(<<.+>>)\s*${CLASS}`;
const IGNORED = statement`(?:direction|style|classDef|cssClass|click|link|callback)\s.*`;
const ARROWS = ["<|--", "--|>", "<|..", "..|>", "*--", "--*", "o--", "--o", "<--", "-->", "<..", "..>"];

interface Class {
  title: string;
  members: string[];
}

export function translateClass(body: string): Translation {
  const classes = new Map<string, Class>();
  const relations: { from: Class; middle: string; to: Class; label: string }[] = [];
  const css: string[] = [];
  let open: Class | undefined;

  const find = (name = "", generic?: string): Class => {
    const found = classes.get(name) ?? { title: name.replaceAll("`", ""), members: [] };
    if (generic && !found.title.includes("<")) found.title += withAngles(generic);
    classes.set(name, found);
    return found;
  };

  const readRelation = (line: string): boolean => {
    const [match, from, fromType, fromCount, start = "", stroke, end = "", toCount, to, toType, label] =
      RELATION.exec(line) ?? [];
    const plain = !start && !end;
    const arrow = `${start}${stroke}${plain ? ">" : end}`;
    if (!match || !ARROWS.includes(arrow)) return false;
    // The library draws no line without a head.
    if (plain) css.push(`:nth-child(${relations.length + 1} of .class-relationship){marker:none}`);
    const count = (text?: string): string => (text ? `"${encodeLabel(readLabel(text))}"` : "");
    const middle = `${count(fromCount)} ${arrow} ${count(toCount)}`;
    relations.push({
      from: find(from, fromType),
      middle,
      to: find(to, toType),
      label: label ? ` : ${encodeLabel(readLabel(label))}` : "",
    });
    return true;
  };

  for (const line of statementsOf(body.replace(/^([ \t]*class [^{\n]+\{)(.*)\}[ \t]*$/gm, "$1\n$2\n}"))) {
    if (open) {
      if (line === "}") open = undefined;
      else if (DECLARATION.exec(line)?.[5] || RELATION.test(line)) throw unclosed(`“${open.title}”`);
      else open.members.push(line);
      continue;
    }
    const declaration = DECLARATION.exec(line);
    const member = MEMBER.exec(line);
    const annotation = ANNOTATION.exec(line);
    if (declaration) {
      const [, name, generic, title, stereotype, brace] = declaration;
      const declared = find(name, generic);
      if (title) declared.title = readLabel(title).join(" ");
      if (stereotype) declared.members.push(stereotype);
      if (brace) open = declared;
    } else if (member) find(member[1], member[2]).members.push(member[3]?.trim() ?? "");
    else if (annotation) find(annotation[2], annotation[3]).members.push(annotation[1] ?? "");
    else if (!readRelation(line) && !IGNORED.test(line)) throw unreadable(line);
  }
  if (open) throw unclosed(`“${open.title}”`);

  assertDistinctTitles(classes, "classes");
  const lines = [
    "classDiagram",
    ...[...classes.values()].flatMap((each) => [
      `class ${encodeWord(each.title)} {`,
      ...each.members.map(writeMember),
      "}",
    ]),
    ...relations.map(
      ({ from, middle, to, label }) => `${encodeWord(from.title)} ${middle} ${encodeWord(to.title)}${label}`,
    ),
  ];
  return { lines, css, boxes: classes.size, arrows: relations.length };
}

/** `List~List~int~~` is `List<List<int>>`. */
function withAngles(text: string): string {
  return text.replace(/~(?=[\p{L}_])/gu, "<").replaceAll("~", ">");
}

/** A member as the author wrote it. Left alone, the library turns `name: string` into `string: name:`. */
function writeMember(member: string): string {
  if (/^<<\w+>>$/.test(member)) return member;
  const [, visibility = "", text = "", classifier = ""] = /^([-+#~]?)\s*(.*?)([$*]?)$/.exec(member) ?? [];
  const [, name, parameters = "", early = "", result] = /^([^(:]+)\((.*)\)([$*]?)\s*:?\s*(.*)$/.exec(text) ?? [];
  const word = (part: string): string => encodeWord(withAngles(part));
  if (!name) return visibility + word(text) + classifier;
  return `${visibility}${word(name)}${early || classifier}(${word(parameters)}) ${result ? word(result) : ""}`;
}

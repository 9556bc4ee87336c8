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

const ENTITY = `(${NAME}|"[^"]+")`;
const COUNT = String.raw`\|\||\|o|o\||\}o|o\{|\}\||\|\{`;
const DECLARATION = statement`${ENTITY}(?:\s*\[([^\]]+)\])?\s*(\{)?`;
const RELATION = statement`${ENTITY}\s*(${COUNT})(--|\.\.)(${COUNT})\s*${ENTITY}\s*(?::(.*))?`;
const KEY = "(?:PK|FK|UK)";
const ATTRIBUTE = statement`([^\s"{}|(]+(?:\([^)]*\)\S*)?)\s+([^\s"{}|]+)(?:\s+(${KEY}(?:[\s,]+${KEY})*))?\s*("[^"]*")?`;
const IGNORED = statement`(?:direction|style|classDef|class)\s.*`;

interface Entity {
  title: string;
  attributes: string[];
}

export function translateEr(body: string): Translation {
  const entities = new Map<string, Entity>();
  const relations: { from: Entity; link: string; to: Entity; label: string }[] = [];
  let open: Entity | undefined;

  const find = (raw = ""): Entity => {
    const name = readLabel(raw).join(" ");
    const found = entities.get(name) ?? { title: name, attributes: [] };
    entities.set(name, found);
    return found;
  };

  for (const line of statementsOf(body.replace(/^([^{|\n]+\{)([^{|\n]*)\}[ \t]*$/gm, "$1\n$2\n}"))) {
    if (open) {
      if (line === "}") open = undefined;
      else open.attributes.push(writeAttribute(line));
      continue;
    }
    const declaration = DECLARATION.exec(line);
    const [relation, from, left = "", stroke, right = "", to, label = ""] = RELATION.exec(line) ?? [];
    if (declaration) {
      const entity = find(declaration[1]);
      if (declaration[2]) entity.title = readLabel(declaration[2]).join(" ");
      if (declaration[3]) open = entity;
    } else if (relation) {
      // The library drops a relationship that has `}o`, and reads `o{` on either side.
      const link = `${left}${stroke}${right}`.replaceAll("}o", "o{");
      const text = readLabel(label);
      relations.push({ from: find(from), link, to: find(to), label: text.join("") ? encodeLabel(text) : '""' });
    } else if (!IGNORED.test(line)) throw unreadable(line);
  }
  if (open) throw unclosed(`“${open.title}”`);

  assertDistinctTitles(entities, "entities");
  const lines = [
    "erDiagram",
    ...[...entities.values()].flatMap((each) => [`${encodeWord(each.title)} {`, ...each.attributes, "}"]),
    ...relations.map(
      ({ from, link, to, label }) => `${encodeWord(from.title)} ${link} ${encodeWord(to.title)} : ${label}`,
    ),
  ];
  return { lines, css: [], boxes: entities.size, arrows: relations.length };
}

function writeAttribute(line: string): string {
  const [, type, name, keys = "", comment] = ATTRIBUTE.exec(line) ?? [];
  if (!type || !name) throw unreadable(line);
  // The library keeps a comment for a tooltip, which an image cannot show.
  const shown = comment ? `${name} (${readLabel(comment).join(" ")})` : name;
  return `${encodeWord(type)} ${encodeWord(shown)} ${keys.replaceAll(",", " ")}`;
}

import { type Box, Graph, type Link } from "./graph.ts";
import { readLabel } from "./label.ts";
import { NAME, type Translation, unreadable } from "./translation.ts";

/** Opening and closing brackets, longest first. The library has no parallelogram, so those become trapezoids. */
const SHAPES = [
  ...["((( )))", "(( ))", "([ ])", "[[ ]]", "[( )]", "{{ }}", "[/ \\]", "[\\ /]", "[/ /]", "[\\ \\]"],
  ...["[ ]", "( )", "{ }", "> ]"],
].map((brackets) => {
  const [open, close] = brackets.replace(/\S/g, (char) => (char === ">" ? char : `\\${char}`)).split(" ");
  // An unquoted label ends at its own kind of bracket, or an unclosed one would swallow the next box.
  const own = brackets.endsWith("]") ? String.raw`\[\]` : brackets.endsWith(")") ? "()" : "{}";
  return {
    pattern: new RegExp(String.raw`^${open}([ \t]*"[^"]*"[ \t]*|(?!")[^${own}\n]+?)${close}`),
    shape: brackets.replace("/ /", "/ \\").replace("\\ \\", "\\ /"),
  };
});

const HEAD = String.raw`>|[xo](?![a-z\d_])`;
const LINK = new RegExp(String.raw`^([<xo]?)((?:--+|==+)(?=${HEAD})|---+|===+|-\.+-|~~~+)(${HEAD})?`);
const LINK_AROUND_TEXT = new RegExp(
  String.raw`^([<xo]?)(--|==|-\.)([ \t]*"[^"]*"[ \t]*|[^\n]+?)(?:(?:--+|==+)(?=${HEAD})|---+|===+|-?\.+-)(${HEAD})?`,
);
const BOX_NAME = new RegExp(`^${NAME}`, "u");
const SUBGRAPH = new RegExp(
  String.raw`^subgraph[ \t]+(?:(${NAME})[ \t]*\[("[^"]*"|[^\]\n]*)\]|("[^"]*"|[^\n;[]+))`,
  "u",
);

/** Reads a flowchart from left to right. A statement cannot be split off first, because labels may hold anything. */
class Reader {
  readonly #graph = new Graph();
  #rest: string;
  #line = "";

  constructor(body: string) {
    this.#rest = body;
  }

  read(): Translation {
    const direction = this.#take(/^(?:TD|TB|BT|LR|RL)\b/i)?.[0];
    if (direction) this.#graph.direction = direction;
    while (this.#take(/^[\s;]*(?=[^\s;])/)) {
      this.#line = this.#rest.split("\n", 1).join("");
      this.#statement();
      if (!this.#take(/^(?:[;\n]|%%.*|$)/)) throw unreadable(this.#line);
    }
    return this.#graph.translate();
  }

  #take(pattern: RegExp): RegExpExecArray | null {
    this.#rest = this.#rest.replace(/^[^\S\n]+/, "");
    const match = pattern.exec(this.#rest);
    if (match) this.#rest = this.#rest.slice(match[0].length);
    return match;
  }

  #statement(): void {
    const [setting = ""] = this.#line.split(/;|%%/, 1);
    if (this.#graph.readSetting(setting.trim())) {
      this.#rest = this.#rest.slice(setting.length);
      return;
    }
    // Nothing in an image can be clicked.
    if (this.#take(/^click[ \t]+[\p{L}\p{N}_](?:"[^"\n]*"|[^\n;"])*/u)) return;
    if (this.#take(/^end(?=[ \t]*(?:[;\n]|%%|$))/)) {
      if (!this.#graph.closeGroup()) throw unreadable(this.#line);
      return;
    }
    const subgraph = this.#take(SUBGRAPH);
    if (subgraph) {
      const label = readLabel(subgraph[2] ?? subgraph[3] ?? "");
      this.#graph.openGroup(Object.assign(this.#graph.box(subgraph[1] ?? label.join(" ")), { label }));
    } else {
      this.#chain();
    }
  }

  #chain(): void {
    let sources = this.#boxes();
    for (let link = this.#link(); link; link = this.#link()) {
      const targets = this.#boxes();
      for (const from of sources) for (const to of targets) this.#graph.connect(from, to, link);
      sources = targets;
    }
  }

  #boxes(): Box[] {
    const name = this.#take(BOX_NAME)?.[0];
    if (!name) throw unreadable(this.#line);
    const box = this.#graph.box(name);
    for (const { pattern, shape } of SHAPES) {
      const label = this.#take(pattern)?.[1];
      if (label === undefined) continue;
      Object.assign(box, { shape, label: readLabel(label) });
      break;
    }
    const className = this.#take(/^:::(\w+(?:-\w+)*)/)?.[1];
    if (className) box.classes.push(className);
    return this.#take(/^&/) ? [box, ...this.#boxes()] : [box];
  }

  #link(): Link | undefined {
    const plain = this.#take(LINK);
    const match = plain ?? this.#take(LINK_AROUND_TEXT);
    if (!match) return undefined;
    const [, start = "", stroke = ""] = match;
    const text = plain ? this.#take(/^\|([ \t]*"[^"]*"[ \t]*|[^|\n]*)\|/)?.[1] : match[3];
    return { start, line: lineOf(stroke), end: match.at(-1) ?? "", label: readLabel(text ?? "") };
  }
}

function lineOf(stroke: string): Link["line"] {
  if (stroke.includes(".")) return "dotted";
  if (stroke.includes("=")) return "thick";
  return stroke.includes("~") ? "invisible" : "solid";
}

export function translateFlowchart(body: string): Translation {
  return new Reader(body).read();
}

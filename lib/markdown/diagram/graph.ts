import { MAX_DIAGRAM_DEPTH, MAX_DIAGRAM_PARTS } from "../limits.ts";
import { encodeLabel, PAD, widest, wrap } from "./label.ts";
import { fillRules, strokeOf } from "./style.ts";
import { NAME, statement, type Translation, tooLarge, unclosed } from "./translation.ts";

export interface Box {
  id: string;
  label: string[];
  /** beautiful-mermaid's brackets for the shape, around a space. */
  shape: string;
  classes: string[];
  style: string;
  parent?: Box | undefined;
  isGroup?: boolean;
  direction?: string;
}

export interface Link {
  line: "solid" | "dotted" | "thick" | "invisible";
  /** Each is `<` or `>`, `x`, `o`, or empty. */
  start: string;
  end: string;
  label: string[];
}

interface Edge extends Link {
  from: Box;
  to: Box;
}

const LINES = { solid: "---", dotted: "-.-", thick: "===", invisible: "---" };
const MARKERS: Readonly<Record<string, string>> = { "<": "head", ">": "head", x: "cross", o: "dot" };

const NAMES = String.raw`${NAME}(?:\s*,\s*${NAME})*`;
const DIRECTION = statement`direction\s+(TD|TB|BT|LR|RL)`;
const STYLING = statement`(classDef|class|style|linkStyle)\s+(${NAMES})\s+(?![-=&~<])(\S.*)`;

/** What flowcharts and state diagrams share: boxes, nested groups, edges and styles. */
export class Graph {
  direction = "TD";
  readonly #boxes = new Map<string, Box>();
  readonly #edges: Edge[] = [];
  readonly #open: { group: Box; mentioned: Box[] }[] = [];
  readonly #stylings: { keyword: string; name: string; value: string }[] = [];

  get group(): Box | undefined {
    return this.#open.at(-1)?.group;
  }

  box(name: string, shape = "[ ]"): Box {
    const box = this.#boxes.get(name) ?? { id: `n${this.#boxes.size}`, label: [name], shape, classes: [], style: "" };
    this.#boxes.set(name, box);
    this.#open.at(-1)?.mentioned.push(box);
    return box;
  }

  connect(from: Box, to: Box, link: Link): void {
    // Checked early, because `&` multiplies edges.
    if (this.#edges.push({ ...link, from, to }) > MAX_DIAGRAM_PARTS)
      throw tooLarge(MAX_DIAGRAM_PARTS, "boxes and arrows");
  }

  openGroup(group: Box): void {
    if (this.#open.length >= MAX_DIAGRAM_DEPTH) throw tooLarge(MAX_DIAGRAM_DEPTH, "levels of groups");
    if (!group.isGroup) group.parent = this.group;
    group.isGroup = true;
    this.#open.push({ group, mentioned: [] });
  }

  /** As in Mermaid, a box belongs to the first group to close that mentions it. False when none is open. */
  closeGroup(): boolean {
    const closed = this.#open.pop();
    for (const box of closed?.mentioned ?? []) if (!box.isGroup) box.parent ??= closed?.group;
    return closed !== undefined;
  }

  /** Takes a statement about direction or style. False when it is neither. */
  readSetting(text: string): boolean {
    const direction = DIRECTION.exec(text)?.[1];
    if (direction) (this.group ?? this).direction = direction;
    const [, keyword, names = "", value = ""] = STYLING.exec(text) ?? [];
    if (keyword) for (const name of names.split(",")) this.#stylings.push({ keyword, name: name.trim(), value });
    return Boolean(direction ?? keyword);
  }

  translate(): Translation {
    if (this.group) throw unclosed(`“${this.group.label.join(" ")}”`);
    const edges = this.#edges.filter((edge) => edge.line !== "invisible");
    return {
      lines: [`graph ${this.direction}`, ...this.#writeBoxes(undefined), ...edges.flatMap(writeEdge)],
      css: [
        ...[...this.#boxes].flatMap(([name, box]) => this.#boxCss(name, box)),
        ...edges.map((edge, index) => this.#edgeCss(edge, index)),
      ],
      boxes: this.#boxes.size,
      arrows: edges.length,
    };
  }

  #members(group: Box | undefined): Box[] {
    return [...this.#boxes.values()].filter((box) => box.parent === group);
  }

  #writeBoxes(group: Box | undefined): string[] {
    // The library misroutes edges that leave a group with a direction of its own. Mermaid ignores it then, too.
    const crossed = this.#edges.some((edge) => edge.from.parent !== edge.to.parent);
    // Nor does it make a group as wide as its title.
    const width = group ? widest([group.label.join(" ")]) - 4 : 0;
    return this.#members(group).flatMap((box, index) => {
      if (this.#members(box).length === 0) {
        // The library bends a misplaced edge (see fixEdgeRoutes) towards a diamond, beyond repair.
        const shape = box.shape === "{ }" && this.#joinsNestedGroups(box) ? "{{ }}" : box.shape;
        return box.id + shape.replace(" ", encodeLabel(wrap(box.label), index === 0 ? width : 0));
      }
      const direction = box.direction && !crossed ? [`direction ${box.direction}`] : [];
      return [
        `subgraph ${box.id} [${encodeLabel([box.label.join(" ")])}]`,
        ...direction,
        ...this.#writeBoxes(box),
        "end",
      ];
    });
  }

  #joinsNestedGroups(box: Box): boolean {
    const outermost = (each: Box): Box => (each.parent ? outermost(each.parent) : each);
    return this.#edges.some(
      ({ from, to }) => (from === box || to === box) && from.parent !== to.parent && outermost(from) === outermost(to),
    );
  }

  #values(keyword: string, name: string): string[] {
    return this.#stylings.filter((each) => each.keyword === keyword && each.name === name).map((each) => each.value);
  }

  #boxCss(name: string, box: Box): string[] {
    const classes = new Set(["default", ...box.classes, ...this.#values("class", name)]);
    const styles = [...classes].flatMap((each) => this.#values("classDef", each));
    const style = [box.style, ...styles, ...this.#values("style", name)].join(",");
    const self = `[data-id="${box.id}"]`;
    // A group is filled behind its title only, so that the edges inside it stay visible.
    const shape = `${self}.node>:not(text),${self}.subgraph>rect+rect`;
    return [`${self}>:not(text,g){${strokeOf(style)}}`, ...fillRules(style, shape, `${self}>text`)];
  }

  #edgeCss(edge: Edge, index: number): string {
    const styles = ["default", String(this.#edges.indexOf(edge))].flatMap((name) => this.#values("linkStyle", name));
    const marker = (end: string): string => (MARKERS[end] ? `url(#${MARKERS[end]})` : "none");
    const look = `stroke-width:${edge.line === "thick" ? 2.5 : 1};marker-start:${marker(edge.start)};marker-end:${marker(edge.end)}`;
    return `.edge[stroke-width="${index}"]{${look};${strokeOf(styles.join(","))}}`;
  }
}

function writeEdge(edge: Edge, index: number): string[] {
  // Every edge gets a label, if only an unseen one: the library merges those without, and runs them behind other boxes.
  const label = edge.label.join("") ? encodeLabel(wrap(edge.label)) : PAD;
  // An edge has no id in the picture, so its width carries its number to the style sheet.
  return [`${edge.from.id} ${LINES[edge.line]}|${label}| ${edge.to.id}`, `linkStyle ${index} stroke-width:${index}`];
}

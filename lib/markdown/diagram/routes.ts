import { DiagramError } from "./translation.ts";

interface Point {
  x: number;
  y: number;
}

interface Bounds {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

/** Pixels by which an edge may miss its box, or graze another. */
const TOLERANCE = 8;
const BOX = /<g class="(node|subgraph)" data-id="(\w+)"[^>]*>\n(.*)/g;
const EDGE = /<polyline class="edge" data-from="(\w+)" data-to="(\w+)"[^>]* points="([^"]*)"/g;

/**
 * Checks that each edge of a drawn flowchart joins its two boxes and hides behind no other. The library misplaces an
 * edge between nested groups by the position of the group around them: the CSS rules returned move it back.
 */
export function fixEdgeRoutes(svg: string): string[] {
  const boxes = [...svg.matchAll(BOX)].map(([, kind, id, shape = ""]) => ({ kind, id, ...boundsOfShape(shape) }));
  const origins = boxes.filter((box) => box.kind === "subgraph").map((box) => ({ x: box.left, y: box.top }));

  return [...svg.matchAll(EDGE)].map(([, from, to, points = ""], index) => {
    const fits = (shift: Point): boolean => {
      const route = pointsOf(points).map(({ x, y }) => ({ x: x + shift.x, y: y + shift.y }));
      const legs = route.slice(1).map((_, at) => boundsOf(route.slice(at, at + 2)));
      return boxes.every((box) => {
        if (box.id === from && !overlap(box, boundsOf(route.slice(0, 1)), TOLERANCE)) return false;
        if (box.id === to) return overlap(box, boundsOf(route.slice(-1)), TOLERANCE);
        return box.id === from || box.kind === "subgraph" || !legs.some((leg) => overlap(box, leg, -TOLERANCE));
      });
    };
    const shift = [{ x: 0, y: 0 }, ...origins].find(fits);
    if (!shift) throw new DiagramError("an arrow would seem to join the wrong boxes");
    const nth = `:nth-child(${index + 1} of`;
    return `${nth} .edge),${nth} .edge-label){transform:translate(${shift.x}px,${shift.y}px)}`;
  });
}

function overlap(a: Bounds, b: Bounds, margin: number): boolean {
  return Math.max(a.left - b.right, b.left - a.right, a.top - b.bottom, b.top - a.bottom) <= margin;
}

function pointsOf(list: string): Point[] {
  return [...list.matchAll(/([^\s,]+),(\S+)/g)].map(([, x, y]) => ({ x: Number(x), y: Number(y) }));
}

function boundsOf(points: Point[]): Bounds {
  const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
  return { left: Math.min(...xs), top: Math.min(...ys), right: Math.max(...xs), bottom: Math.max(...ys) };
}

function boundsOfShape(element: string): Bounds {
  const text = (name: string): string => new RegExp(` ${name}="([^"]*)"`).exec(element)?.[1] ?? "";
  const value = (name: string): number => Number(text(name));
  if (element.includes("<polygon")) return boundsOf(pointsOf(text("points")));
  if (element.includes("<circle")) {
    const [x, y, radius] = [value("cx"), value("cy"), value("r")];
    return { left: x - radius, top: y - radius, right: x + radius, bottom: y + radius };
  }
  return {
    left: value("x"),
    top: value("y"),
    right: value("x") + value("width"),
    bottom: value("y") + value("height"),
  };
}

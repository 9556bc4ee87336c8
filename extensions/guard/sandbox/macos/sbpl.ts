// The syntax of Seatbelt's profile language.
import { dirname } from "node:path";
import { ancestorsOf } from "../profile.ts";

/** One string of more than about a kilobyte makes sandbox-exec reject the whole profile. */
const MAX_STRING_BYTES = 1000;
const MAX_REGEX_BYTES = 900;
const MAX_FILTERS_IN_RULE = 16;
/** Thousands of path filters take seconds to compile, and the regular expressions that stand for them do not. */
const MAX_UNFOLDED = 200;
const MAX_ALTERNATIVES = 128;
const AND_BELOW = "(/.*)?$";

function text(value: string): string {
  return `"${value.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n").replaceAll("\r", "\\r")}"`;
}

export function filter(name: string, value: string): string {
  return `(${name} ${text(value)})`;
}

function fits(value: string, limit = MAX_STRING_BYTES): boolean {
  return Buffer.byteLength(text(value)) <= limit;
}

function escapeRegex(value: string): string {
  return value.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/** Nothing for no filters, since a rule without one matches everything. */
export function rule(action: "allow" | "deny", operations: string, filters: string[]): string[] {
  const unique = [...new Set(filters)];
  const rules: string[] = [];
  for (let at = 0; at < unique.length; at += MAX_FILTERS_IN_RULE)
    rules.push(`(${action} ${operations}\n  ${unique.slice(at, at + MAX_FILTERS_IN_RULE).join("\n  ")})`);
  return rules;
}

/** Filters for these paths and all below them. One that is too long to be written is left out, so this is for allowing. */
export function trees(paths: string[]): string[] {
  return filtersFor(paths, "subpath", AND_BELOW);
}

/** The same for denying: a folder above it stands for a path that is too long. */
export function deniedTrees(paths: string[]): string[] {
  return trees(paths.map((path) => (fits(path) ? path : (ancestorsOf(path).find((dir) => fits(dir)) ?? "/"))));
}

/** Filters for these paths alone. */
export function entries(paths: string[]): string[] {
  return filtersFor(paths, "literal", "$");
}

/** Filters for the names in `dir` that match `pattern`, and all below them. */
export function namesIn(dir: string, pattern: string): string[] {
  const source = `^${escapeRegex(dir)}/(${pattern})${AND_BELOW}`;
  return fits(source) ? [filter("regex", source)] : [];
}

/** A pattern for `name` in upper or lower case. */
export function inAnyCase(name: string): string {
  return escapeRegex(name).replace(/[a-z]/gi, (letter) => `[${letter.toLowerCase()}${letter.toUpperCase()}]`);
}

function filtersFor(given: string[], kind: "subpath" | "literal", ending: string): string[] {
  const paths = [...new Set(given)].filter((path) => fits(path)).sort();
  if (paths.length <= MAX_UNFOLDED) return paths.map((path) => filter(kind, path));
  return folded(paths, kind, ending);
}

/** Splits them until each part fits in one expression. */
function folded(paths: string[], kind: "subpath" | "literal", ending: string): string[] {
  if (paths.length === 1) return paths.map((path) => filter(kind, path));
  const source = paths.length <= MAX_ALTERNATIVES && alternatives(paths, ending);
  if (source && fits(source, MAX_REGEX_BYTES)) return [filter("regex", source)];
  const half = Math.ceil(paths.length / 2);
  return [paths.slice(0, half), paths.slice(half)].flatMap((part) => folded(part, kind, ending));
}

/** `paths` are sorted, so the folder that holds the first and the last holds them all. */
function alternatives(paths: string[], ending: string): string {
  let dir = dirname(paths[0] ?? "/");
  while (dir !== "/" && !paths.at(-1)?.startsWith(`${dir}/`)) dir = dirname(dir);
  const start = dir === "/" ? dir : `${dir}/`;
  return `^${escapeRegex(start)}(${paths.map((path) => escapeRegex(path.slice(start.length))).join("|")})${ending}`;
}

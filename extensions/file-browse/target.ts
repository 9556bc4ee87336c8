import { type Stats, statSync } from "node:fs";
import { relative, sep } from "node:path";
import { isUnder, realLocation } from "../../lib/fs/path.ts";
import { typedPath } from "../../lib/fs/tool-path.ts";
import { Problem } from "../../lib/input/problem.ts";
import { slug } from "../../lib/markdown/slug.ts";
import { sanitizeLine } from "../../lib/text/format.ts";
import { Root } from "./root.ts";

export const MARKDOWN = /\.(?:md|markdown|mdx)$/i;
/** `:12`, `:12-20`, a compiler's `:12:5`, or a `#` and what follows it. */
const WITH_SUFFIX = /^(.+?)(?::(\d+(?:-\d+)?)(?::\d+)?|#([^#/:]+))$/s;
/** As GitHub writes them: `L12`, `L12-L20`, `L12C3-L20C9`. */
const LINE_ANCHOR = /^L(\d+)(?:C\d+)?(?:-L?(\d+)(?:C\d+)?)?$/;

export function encodePath(path: string): string {
  return path.split("/").map(encodeURIComponent).join("/");
}

/** What follows a path in the page's fragment, for what follows the `#` of a link: lines, or a heading. */
export function anchorSuffix(anchor: string): string {
  const [, from, to] = LINE_ANCHOR.exec(anchor) ?? [];
  if (from) return `?L=${from}${to ? `-${to}` : ""}`;
  return anchor && `#${encodeURIComponent(slug(anchor))}`;
}

/** The page's fragment for a path as Pi's tools take it, with lines or a heading. Throws if the page cannot show it. */
export function fragmentFor(root: Root, typed: string): string {
  // A name may itself end in what looks like a suffix.
  const isWhole = statOf(typedPath(typed, root.dir)) !== undefined;
  const [, path = typed, lines, anchor = ""] = (!isWhole && WITH_SUFFIX.exec(typed)) || [];
  const location = realLocation(typedPath(path, root.dir));
  if (!isUnder(root.dir, location))
    throw new Problem(403, `${sanitizeLine(path)} is outside ${root.dir}, which is all that the page shows.`);
  const inner = relative(root.dir, location).replaceAll(sep, "/");
  const found = statOf(root.locate(inner));
  if (!found) throw new Problem(404, `There is no ${sanitizeLine(path)} in ${root.dir}.`);
  if (!found.isFile() && !found.isDirectory())
    throw new Problem(415, `${sanitizeLine(path)} is a pipe, a socket or a device, which has no content to show.`);
  const suffix = lines ? `?L=${lines}` : anchorSuffix(anchor);
  const fits = suffix.startsWith("#") ? MARKDOWN.test(inner) : suffix === "" || found.isFile();
  if (!fits)
    throw new Problem(400, `Only a file has lines, and only Markdown has headings. Try ${sanitizeLine(path)} alone.`);
  return `#/${encodePath(inner)}${suffix}`;
}

export function canShow(dir: string, typed: string): boolean {
  try {
    return typed.trim() !== "" && Boolean(fragmentFor(new Root(dir), typed));
  } catch {
    return false;
  }
}

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

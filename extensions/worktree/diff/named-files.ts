import { lstatSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { relative, resolve, sep } from "node:path";
import { realLocation } from "../../../lib/fs/path.ts";

/** How a check's finding begins when it could not be put on its file. */
const FINDING = /^`(.+?)(?::\d+)?`: /;
const QUOTED = /`([^`\n]+?)(?::[\d:-]+)?`|"([^"\n]+)"/g;
const WORD = /[\p{L}\p{N}_.~@+/-]+/gu;

/** Whether `path` stands in `text` by itself, so that `.env` is not found in `process.env`. */
export function names(text: string, path: string): boolean {
  const parts = text.split(path);
  return parts.slice(1).some((after, at) => !/\w$/.test(parts[at] ?? "") && !/^\.?\w/.test(after));
}

/** The files that `text` may name, as paths from `dir`. A word such as `event.key` counts only if there is such a file. */
export function filesNamedIn(dir: string, text: string): string[] {
  const given = FINDING.exec(text)?.[1];
  const quoted = [...text.matchAll(QUOTED)].map(([, code, string]) => code ?? string ?? "");
  const words = (text.match(WORD) ?? []).map((word) => word.replace(/\.+$/, ""));
  return [...new Set([given ?? "", ...quoted, ...words])].flatMap((word) => {
    const path = resolve(dir, word.replace(/^~(?=\/)/, homedir));
    try {
      const isPath = word === given || /^\S*\/\S+$|^\.\S+$/.test(word);
      const isNamed = lstatSync(path, { throwIfNoEntry: false }) ? statSync(path).isFile() : isPath;
      const found = isNamed ? new Set([path, realLocation(path)]) : [];
      return [...found].map((each) => relative(dir, each).replaceAll(sep, "/"));
    } catch {
      // No file can have that name.
      return [];
    }
  });
}

import { homedir } from "node:os";
import { join, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { hasEntry } from "./letter-case.ts";
import { realLocation } from "./path.ts";

const UNICODE_SPACES = /[\u00a0\u2000-\u200a\u202f\u205f\u3000]/g;

/** The path as it is written, from `cwd`. It may start with `~` or be a `file:` URL. */
export function absolutePath(written: string, cwd: string): string {
  const path = withoutUrl(written);
  if (path === "~" || path.startsWith("~/") || path.startsWith(`~${sep}`))
    return resolve(join(homedir(), path.slice(1)));
  // Git Bash, which is Pi's shell on Windows, prints C:\x as /c/x.
  return resolve(cwd, sep === "/" ? path : path.replace(/^\/(?:mnt\/|cygdrive\/)?([a-z])(?:\/|$)/i, "$1:/"));
}

/** `name`, and the names that look like it. macOS writes accents, apostrophes and the space before AM as nobody types them. */
export function spellings(name: string): string[] {
  const variants = [
    (each: string) => each.replace(UNICODE_SPACES, " "),
    (each: string) => each.replace(/ (?=[AP]M\.)/gi, "\u202f"),
    (each: string) => each.normalize("NFD"),
    (each: string) => each.normalize("NFC"),
    (each: string) => each.replaceAll("'", "\u2019"),
  ];
  const all = new Set([name]);
  for (const vary of variants) for (const each of [...all]) all.add(vary(each));
  return [...all];
}

/** The entry that `written` names, or else one that looks like it. As written if there is neither. */
export function existingPath(written: string, cwd: string): string {
  return lookAlikes(written, cwd).find(hasEntry) ?? absolutePath(written, cwd);
}

/** Every file that a tool might take `written` for, as written first. A prompt may mark a file's name with `@`. */
export function possiblePaths(written: string, cwd: string): string[] {
  return [...new Set([written, written.replace(/^@(?=.)/, "")].flatMap((each) => lookAlikes(each, cwd)))];
}

/** The same as `existingPath` for a call that only reads, where a wrong guess about `@` changes nothing. */
export function pathToRead(written: string, cwd: string): string {
  return possiblePaths(written, cwd).find(hasEntry) ?? absolutePath(written, cwd);
}

/** What one of the pack's own tools opens for `written`, with symlinks followed. */
export function readLocation(written: string, cwd: string): string {
  return realLocation(pathToRead(written, cwd));
}

/** A path that the person typed after a command, perhaps in quotes or after the `@` of Pi's completion. */
export function typedPath(typed: string, cwd: string): string {
  return existingPath(withoutMention(typed.replace(/^(@?)(["'])(.*)\2$/, "$1$3"), cwd), cwd);
}

/** Without the `@` that Pi 1.10's completion puts before a path, unless something here really starts with that. */
export function withoutMention(path: string, cwd: string): string {
  return path.startsWith("@") && !hasEntry(join(cwd, path.split("/")[0] ?? "")) ? path.slice(1) : path;
}

function lookAlikes(written: string, cwd: string): string[] {
  return spellings(withoutUrl(written)).map((each) => absolutePath(each, cwd));
}

function withoutUrl(written: string): string {
  return written.startsWith("file://") ? fileURLToPath(written) : written;
}

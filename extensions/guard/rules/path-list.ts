import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import picomatch from "picomatch";
import { escapePath, globSync } from "tinyglobby";
import { foldCase, ignoresCase } from "../../../lib/fs/letter-case.ts";
import { isUnder, namesBelow, realLocation } from "../../../lib/fs/path.ts";
import type { FileIndex } from "./file-index.ts";

interface Entry {
  written: string;
  /** The part before any wildcard, with symlinks followed. */
  base: string;
  glob: string | undefined;
  covers(path: string): boolean;
}

/**
 * The `paths` of one of the person's lists. As in `.gitignore`, a bare name counts anywhere in the workspace, and a
 * folder covers what it holds.
 */
export class PathList {
  readonly #entries: Entry[];

  /** An entry inside one of `checkouts` also covers the same path in the others. */
  constructor(entries: readonly string[], workspace: string, checkouts: readonly string[] = []) {
    this.#entries = entries.flatMap((written) => {
      const { spelled, glob } = parse(written, workspace);
      const [home] = checkouts.filter((top) => isUnder(top, spelled)).sort((one, other) => other.length - one.length);
      const starts = home ? checkouts.map((top) => join(top, ...namesBelow(home, spelled))) : [spelled];
      return starts.map((start) => entryAt(start, glob, written));
    });
  }

  /** Each entry that covers `path`, as it is written, with the place where it starts. */
  covering(path: string): { written: string; base: string }[] {
    return this.#entries.filter((entry) => entry.covers(path));
  }

  /** The paths that the entries match on disk. */
  expand(index: FileIndex): string[] {
    const isDeep = ({ glob }: Entry): boolean => glob?.includes("**") === true;
    const deep = Map.groupBy(this.#entries.filter(isDeep), ({ base }) => base);
    const options = { dot: true, onlyFiles: false, expandDirectories: false, followSymbolicLinks: false };
    return [
      ...[...deep].flatMap(([base, entries]) => {
        const globs = entries.flatMap(({ glob }) => glob ?? []);
        const matches = picomatch(globs, { dot: true, nocase: ignoresCase(base) });
        return index.find(base, globs.join("\0"), (_, below) => matches(below));
      }),
      ...this.#entries
        .filter((entry) => !isDeep(entry))
        .flatMap(({ base, glob }) =>
          glob
            ? globSync(glob, { ...options, cwd: base, caseSensitiveMatch: !ignoresCase(base) }).map((found) =>
                resolve(base, found),
              )
            : base,
        ),
    ];
  }
}

function parse(written: string, workspace: string): { spelled: string; glob: string | undefined } {
  const path = written.replace(/^(?:~|\$HOME|\$\{HOME\})(?=\/|$)/, homedir()).replace(/(?<=.)\/(?:\*\*)?$/, "");
  const isName = !path.includes("/") && !/^\.\.?$/.test(path);
  // Only * and ? are wildcards: brackets and parentheses are common in the names of routes.
  const segments = (isName ? `**/${path}` : path).split("/");
  const wild = segments.findIndex((segment) => /[*?]/.test(segment));
  const spelled = resolve(workspace, wild < 0 ? path : join(...segments.slice(0, wild).map((each) => each || "/")));
  const glob =
    wild < 0
      ? undefined
      : segments
          .slice(wild)
          .join("/")
          .replace(/[^*?/]+/g, escapePath);
  return { spelled, glob };
}

function entryAt(spelled: string, glob: string | undefined, written: string): Entry {
  const base = realLocation(spelled);
  const matcher = (pattern: string): picomatch.Matcher => picomatch([pattern, `${pattern}/**`], { dot: true });
  const [matches, matchesFolded] = glob ? [matcher(glob), matcher(foldCase(glob))] : [];
  const covers = (candidate: string): boolean =>
    [base, spelled].some((start) => {
      if (!isUnder(start, candidate)) return false;
      const below = namesBelow(start, candidate).join("/");
      return !matches || matches(below) || (matchesFolded?.(foldCase(below)) && ignoresCase(dirname(candidate)));
    });
  return { written, base, glob, covers };
}

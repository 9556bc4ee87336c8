import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join, posix } from "node:path";
import type { GitReader } from "../../lib/changes/reader.ts";
import { SKIPPED_WITHOUT_GIT } from "../../lib/changes/watcher.ts";
import { Problem } from "../../lib/input/problem.ts";
import { count, sanitizeLine } from "../../lib/text/format.ts";
import { isGitName, type Tree } from "./root.ts";
import type { Match, Matches } from "./view.ts";

const MAX_PATHS = 300_000;
const MAX_QUERY = 500;
const MAX_MATCHES = 500;
const SHOWN_CHARS = 200;

/** Every file that git does not ignore, for quick open. */
export async function allPaths({ git, watcher }: Tree): Promise<string[]> {
  const { status } = await watcher.snapshot();
  if (!status) return walk(git.dir);
  const { text } = await git.read(["ls-files", "-z", "--cached", ...(hasModules(git) ? ["--recurse-submodules"] : [])]);
  const paths = new Set(text.split("\0").slice(0, -1));
  for (const { path, kind } of status.changes) {
    if (kind === "deleted") paths.delete(path);
    else paths.add(path);
  }
  return [...paths].slice(0, MAX_PATHS);
}

function hasModules({ dir }: GitReader): boolean {
  return existsSync(join(dir, ".gitmodules"));
}

async function walk(dir: string): Promise<string[]> {
  const paths: string[] = [];
  const folders = [""];
  for (const folder of folders) {
    if (paths.length + folders.length >= MAX_PATHS) break;
    for (const entry of await readdir(join(dir, folder), { withFileTypes: true }).catch(() => [])) {
      if (isGitName(entry.name) || entry.name === SKIPPED_WITHOUT_GIT) continue;
      (entry.isDirectory() ? folders : paths).push(posix.join(folder, entry.name));
    }
  }
  return paths;
}

/** Lines that hold the text. Case counts only if the text has a capital letter. */
export async function search({ root, git, watcher }: Tree, query: string, signal: AbortSignal): Promise<Matches> {
  if (query.trim() === "" || query.length > MAX_QUERY || /[\0\r\n]/.test(query)) {
    throw new Problem(400, `Search for one line of up to ${count(MAX_QUERY, "character")}.`);
  }
  const isTracked = (await watcher.snapshot()).status !== undefined;
  const anyCase = query === query.toLowerCase();
  const options = ["-I", "-z", "--line-number", "--no-column", "--no-color", ...(anyCase ? ["-i"] : [])];
  // simple-git takes any word that starts with a dash for an option, and refuses some.
  const pattern = query.startsWith("-")
    ? ["--basic-regexp", "-e", `[-]${query.slice(1).replace(/[\\.*[^$]/g, "\\$&")}`]
    : ["--fixed-strings", "-e", query];
  // Git cannot search untracked files and submodules in one run.
  const scopes = isTracked
    ? [["--untracked", "--no-recurse-submodules"], ...(hasModules(git) ? [["--recurse-submodules"]] : [])]
    : [["--no-index", "--exclude-standard"]];
  const paths = isTracked ? [] : [`:(exclude,glob)**/${SKIPPED_WITHOUT_GIT}/**`];
  const limits = { maxLines: MAX_MATCHES, maxBytes: 16 * 1024 * 1024, signal };
  const outputs = await Promise.all(
    scopes.map((scope) =>
      git.read(["-c", "grep.fullName=false", "grep", ...options, ...scope, ...pattern, "--", ".", ...paths], limits),
    ),
  );
  const rows = new Map(
    outputs.flatMap(({ text }) => [...text.matchAll(/([^\0]+)\0(\d+)\0([^\n]*)\n/gy)].map((row) => [row[0], row])),
  );
  const matches: Match[] = [];
  for (const [, path = "", line, whole = ""] of rows.values()) {
    // Git reads a tracked file even where its folder has become a link out of the tree.
    if (!root.shows(path)) continue;
    const from = Math.max(0, (anyCase ? whole.toLowerCase() : whole).indexOf(query) - SHOWN_CHARS / 4);
    matches.push({
      path,
      line: Number(line),
      text: (from > 0 ? "…" : "") + sanitizeLine(whole.slice(from, from + 2 * SHOWN_CHARS), SHOWN_CHARS),
    });
  }
  return {
    matches: matches.slice(0, MAX_MATCHES),
    more: outputs.some(({ cut }) => cut) || matches.length > MAX_MATCHES,
  };
}

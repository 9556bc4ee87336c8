import { type Dirent, opendirSync } from "node:fs";
import { basename, join } from "node:path";

const MAX_DEPTH = 4;
const MAX_FOLDERS = 400;
const MAX_ENTRIES_PER_FOLDER = 2000;

const ENV_FILE = /^\.env(?:rc)?(?:[._-].*)?$|\.env(?:\.(?:local|bak|old|prod(?:uction)?))?$|^\.(?:dev\.vars|flaskenv)/i;
const SAMPLE = /(?:^|[._-])(?:example|sample|template|tmpl|tpl|dist|schema)s?(?:$|[._-])/i;
const SOURCE =
  /\.(?:[cm]?[jt]sx?|vue|svelte|py|rb|go|rs|java|kt|scala|swift|dart|php|cs|[ch](?:pp)?|cc|exs?|lua|sh|bats|mdx?|rst|snap)$/i;
const FIXTURE_FOLDER = /(?:^|\/)_*(?:fixtures?|testdata|snapshots)_*\//i;
const TEST_FOLDER = /(?:^|\/)_*(?:tests?|specs?)_*\//i;
const NOT_SEARCHED =
  /^(?:node_modules|vendor|venv|site-packages|__pycache__|target|dist|build|Library)$|^\.(?!devcontainer$|docker$)/;

/** Whether the file at `path`, from the workspace, holds real settings: `.env.local` does, `.env.example` does not. */
export function isEnvFile(path: string): boolean {
  const name = basename(path);
  const isCode = SOURCE.test(name) && !name.endsWith(".sh");
  return ENV_FILE.test(name) && !SAMPLE.test(name) && !isCode && !FIXTURE_FOLDER.test(path);
}

/** Whether a key in the file at `path`, from the workspace, is there to be read and edited. */
export function isSourceOrFixture(path: string): boolean {
  const matches =
    SOURCE.test(path) || SAMPLE.test(basename(path)) || FIXTURE_FOLDER.test(path) || TEST_FOLDER.test(path);
  return matches && !isEnvFile(path);
}

/** The env files in and below `top`, nearest first. The search is bounded, and follows no link to a folder. */
export function findEnvFiles(top: string, maxDepth = MAX_DEPTH): string[] {
  const found: string[] = [];
  const queue = [{ folder: "", depth: 0 }];
  for (const { folder, depth } of queue) {
    for (const entry of entriesOf(join(top, folder))) {
      const { name } = entry;
      if (!entry.isDirectory()) {
        if (ENV_FILE.test(name) && isEnvFile(join(folder, name))) found.push(join(top, folder, name));
      } else if (depth < maxDepth && queue.length < MAX_FOLDERS && !NOT_SEARCHED.test(name)) {
        queue.push({ folder: join(folder, name), depth: depth + 1 });
      }
    }
  }
  // The usual one must not depend on how many entries come before it.
  return [...new Set([join(top, ".env"), ...found])];
}

/** The first entries of a folder, or none if it cannot be listed. */
export function entriesOf(folder: string): Dirent[] {
  const entries: Dirent[] = [];
  try {
    const dir = opendirSync(folder);
    try {
      while (entries.length < MAX_ENTRIES_PER_FOLDER) {
        const entry = dir.readSync();
        if (!entry) break;
        entries.push(entry);
      }
    } finally {
      dir.closeSync();
    }
  } catch {
    // The model's tools cannot list it either.
  }
  return entries;
}

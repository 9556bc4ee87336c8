import { existsSync } from "node:fs";
import { basename, dirname, join, posix, relative, sep } from "node:path";
import ignore from "ignore";
import { workingContent } from "../../../lib/changes/content.ts";
import { realLocation } from "../../../lib/fs/path.ts";
import { findCheckout } from "../../../lib/git/checkout.ts";
import type { CheckpointedTurn, Offers } from "../../../lib/hub/offers.ts";
import { runGit } from "../finish/run.ts";
import { fieldsOf } from "../git.ts";
import { ENCRYPTING, EncryptedPaths, type Encryption } from "./encrypted.ts";

const MAX_RULES_BYTES = 1024 * 1024;
/** As many paths as fit a command line. */
const MAX_NAMED = 500;

type Matcher = (path: string) => boolean;
type Files = CheckpointedTurn["files"];

/**
 * Which files of a turn git keeps to itself. Checkpoints hold the plain text of every file, ignored or encrypted, and the
 * rules that said so may have changed since. A workspace may hold several repositories, or none.
 */
export class TurnPrivacy {
  readonly #offers: Offers;
  readonly #root: string;
  readonly #encrypted = new Map<string, EncryptedPaths>();
  #wasEncrypted: Matcher = () => false;
  #files: Files = [];

  constructor(offers: Offers, root: string) {
    this.#offers = offers;
    this.#root = root;
  }

  /** Tells of each of `files` whether git ignores it, or may have. `turns` are theirs and the later ones. */
  async survey(files: (Files[number] & { from?: string })[], turns: CheckpointedTurn[]): Promise<Matcher> {
    const paths = files.flatMap(({ path, from }) => [path, from ?? []].flat());
    const since = Math.min(...turns.map(({ at }) => at));
    const changed = turns.flatMap((turn) => (turn.root === this.#root ? turn.files : []));
    const wasIgnored = await this.#earlierRules(changed, ".gitignore", (text) => text);
    this.#wasEncrypted = await this.#earlierRules(changed, ".gitattributes", encryptedPatterns);
    this.#files = files;
    const shown = new Set<string>();
    for (const [top, each] of this.#byCheckout(paths)) {
      const local = (path: string): string => this.#within(top ?? this.#root, path);
      const known = top ? await knownToGit(top, each.map(local), since) : undefined;
      for (const path of each) {
        const isOpen = known ? known.unignored.has(local(path)) : !(await this.#isIgnoredNow(path));
        if (known?.tracked.has(local(path)) || (isOpen && !wasIgnored(path))) shown.add(path);
      }
    }
    return (path) => !shown.has(path);
  }

  /** Those of `paths` that git ignores now. Where it fails, all of them. */
  async ignoredAmong(paths: string[]): Promise<string[]> {
    const found: string[] = [];
    // Git refuses a path below a symlink, whose real one the caller asks about too.
    const real = paths.filter((path) => realLocation(join(this.#root, path)) === join(this.#root, path));
    for (const [top, each] of this.#byCheckout(real)) {
      const local = (path: string): string => this.#within(top ?? this.#root, path);
      const ignored = top ? await ignoredByGit(top, each.map(local)) : undefined;
      for (const path of each)
        if (top ? (ignored?.has(`./${local(path)}`) ?? true) : await this.#isIgnoredNow(path)) found.push(path);
    }
    return found;
  }

  /** Those of `paths` that git stores encrypted, or did. */
  async among(paths: string[]): Promise<Map<string, Encryption>> {
    const deleted = this.#files.flatMap(({ path, after }) => (after ? [] : path));
    const found = new Map<string, Encryption>();
    for (const [top, each] of this.#byCheckout([...paths, ...deleted])) {
      if (!top) continue;
      const known = this.#encrypted.get(top) ?? new EncryptedPaths(top);
      this.#encrypted.set(top, known);
      const now = await known.among(
        each.map((path) => this.#within(top, path)),
        undefined,
      );
      for (const path of each)
        if (now.has(this.#within(top, path)) || this.#wasEncrypted(path)) found.set(path, "filter");
    }
    if (deleted.some((path) => found.has(path))) {
      for (const { path, before } of this.#files) if (!before && !found.has(path)) found.set(path, "moved");
    }
    return found;
  }

  #byCheckout(paths: string[]): Map<string | undefined, string[]> {
    const tops = new Map<string, string | undefined>();
    return Map.groupBy(paths, (path) => {
      let folder = dirname(join(this.#root, path));
      while (!tops.has(folder) && !existsSync(folder)) folder = dirname(folder);
      if (!tops.has(folder)) tops.set(folder, findCheckout(folder)?.top);
      return tops.get(folder);
    });
  }

  #within(top: string, path: string): string {
    return relative(top, join(this.#root, path)).replaceAll(sep, "/");
  }

  /** Matches what any checkpointed version of a file called `name` did. */
  async #earlierRules(changed: Files, name: string, patternsIn: (text: string) => string): Promise<Matcher> {
    const versions = changed
      .filter(({ path }) => basename(path) === name)
      .flatMap(({ path, before, after }) => [before, after].flatMap((file) => (file ? { path, file } : [])));
    const texts = await this.#offers.rewind?.read(versions.map(({ file }) => file));
    // One that cannot be read may have matched anything.
    const matchers = versions.map(({ path }, at) => matcherOf(path, texts?.[at] ? patternsIn(`${texts[at]}`) : "*"));
    return (path) => matchers.some((matches) => matches(path));
  }

  /** Outside a repository there are only the `.gitignore` files to go by. */
  async #isIgnoredNow(path: string): Promise<boolean> {
    const names = path.split("/");
    for (const depth of names.keys()) {
      const file = [...names.slice(0, depth), ".gitignore"].join("/");
      const rules = await workingContent(this.#root, file, MAX_RULES_BYTES).catch(() => undefined);
      if (rules && matcherOf(file, rules.bytes?.toString() ?? "*")(path)) return true;
    }
    return false;
  }
}

/** Those of `paths` that are in the index, and those not ignored that are on disk or lately were in a commit. */
async function knownToGit(
  top: string,
  paths: string[],
  since: number,
): Promise<{ tracked: Set<string>; unignored: Set<string> }> {
  // Unconfined, since listing names runs no filter. Where git fails, it vouches for nothing.
  const names = async (...args: string[]): Promise<string[]> => {
    const named = paths.length <= MAX_NAMED ? paths : [];
    const { ok, stdout } = await runGit(top, ["--literal-pathspecs", ...args, "--", ...named]);
    return ok ? fieldsOf(stdout) : [];
  };
  const lately = [`--since=${new Date(since - 1000).toISOString()}`, "--no-show-signature", "--no-renames"];
  const [ignored, tracked, others, ...committed] = await Promise.all([
    ignoredByGit(top, paths),
    names("ls-files", "-z"),
    names("ls-files", "-z", "--others", "--exclude-standard"),
    names("ls-tree", "-r", "-z", "--name-only", "HEAD"),
    names("log", "-z", "--format=", "--name-only", ...lately, "HEAD"),
  ]);
  const former = committed.flat().filter((path) => ignored && !ignored.has(`./${path}`));
  return { tracked: new Set(tracked), unignored: new Set([...others, ...former]) };
}

/** Each with `./` before it. Nothing if git fails. */
async function ignoredByGit(top: string, paths: string[]): Promise<Set<string> | undefined> {
  const input = paths.map((path) => `./${path}\0`).join("");
  const { ok, stdout, stderr } = await runGit(top, ["check-ignore", "--stdin", "-z"], { input });
  // It also exits with an error, and says nothing, when it finds none.
  return ok || stderr === "" ? new Set(fieldsOf(stdout)) : undefined;
}

/** For the `patterns` of the rules in `file`, which hold for its folder. */
function matcherOf(file: string, patterns: string): Matcher {
  const rules = ignore({ allowRelativePaths: true }).add(patterns);
  const folder = posix.dirname(file);
  return (path) =>
    folder === "."
      ? rules.ignores(path)
      : path.startsWith(`${folder}/`) && rules.ignores(path.slice(folder.length + 1));
}

function encryptedPatterns(attributes: string): string {
  const rules = [...attributes.matchAll(/^\s*(?:"([^"\n]+)"|([^\s#]\S*))(?:[ \t].*)?[ \t]filter=(\S+)/gm)];
  return rules
    .flatMap(([, quoted, plain, filter = ""]) => (ENCRYPTING.test(filter) ? (quoted ?? plain) : []))
    .join("\n");
}

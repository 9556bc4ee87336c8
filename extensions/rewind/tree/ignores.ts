import ignore, { type Ignore } from "ignore";
import { toText } from "../../../lib/fs/byte-path.ts";
import { readIn } from "./disk.ts";
import { ancestorsOf, childOf, parentOf } from "./path.ts";

const MAX_BYTES = 2 ** 20;

/** What the tree's `.gitignore` files leave out. It reads each once, so it serves one scan. It needs no repository. */
export class Ignores {
  readonly #root: string;
  readonly #rules = new Map<string, Ignore | undefined>();
  readonly #folders = new Map<string, boolean>();

  constructor(root: string) {
    this.#root = root;
  }

  hasFile(path: string): boolean {
    return this.hasFolder(parentOf(path)) || this.#matches(path, "");
  }

  hasFolder(path: string): boolean {
    if (path === "") return false;
    const found = this.#folders.get(path) ?? (this.hasFolder(parentOf(path)) || this.#matches(path, "/"));
    this.#folders.set(path, found);
    return found;
  }

  /** The nearest file that has a rule for it decides. */
  #matches(path: string, suffix: string): boolean {
    for (const folder of ancestorsOf(path)) {
      const result = this.#rulesOf(folder)?.test(toText(path.slice(folder ? folder.length + 1 : 0)) + suffix);
      if (result?.ignored || result?.unignored) return result.ignored;
    }
    return false;
  }

  #rulesOf(folder: string): Ignore | undefined {
    if (!this.#rules.has(folder)) {
      const files = [...(folder === "" ? [".git/info/exclude"] : []), childOf(folder, ".gitignore")];
      const texts = files.flatMap((file) => readIn(this.#root, file, MAX_BYTES)?.toString() ?? []);
      const options = { ignorecase: false, allowRelativePaths: true };
      this.#rules.set(folder, texts.length > 0 ? ignore(options).add(texts.join("\n")) : undefined);
    }
    return this.#rules.get(folder);
  }
}

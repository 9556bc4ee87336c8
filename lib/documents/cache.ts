import { LIMITS } from "./limits.ts";
import type { Converted } from "./source.ts";

/** Keeps the most recently stored documents, up to as much text in all as the largest document may have. */
export class DocumentCache<Document extends Converted = Converted> {
  /** Oldest first. */
  readonly #documents = new Map<string, Document>();

  get(key: string): Document | undefined {
    return this.#documents.get(key);
  }

  set(key: string, document: Document): void {
    this.#documents.delete(key);
    this.#documents.set(key, document);
    let chars = 0;
    for (const [each, { markdown }] of [...this.#documents].reverse()) {
      chars += markdown.length;
      if (chars > LIMITS.markdownChars) this.#documents.delete(each);
    }
  }
}

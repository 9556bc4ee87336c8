import { unescape as decodePercents } from "node:querystring";
import type { Extension } from "../../lib/hub/extension.ts";
import { linksTyped } from "./links.ts";
import { FACT_ENTRY, type Fact } from "./typed.ts";

const MAX_DECODINGS = 4;

/** Where this conversation's URLs came from. It is kept in the session, so it follows a resume and a fork. */
export class Provenance {
  readonly #extension: Extension;
  /** A pasted log is parsed once, and not at every fetch. */
  readonly #typedLinks = new Map<string, Set<string>>();

  constructor(extension: Extension) {
    this.#extension = extension;
  }

  /** Whether someone other than the model wrote every character of `url`. */
  vouchesFor({ href }: URL): boolean {
    return this.#facts().some(({ typed, given }) => given?.includes(href) || (typed && this.#linksOf(typed).has(href)));
  }

  isApproved({ host }: URL): boolean {
    return this.#facts().some(({ approved }) => approved === host);
  }

  approve({ host }: URL): void {
    this.#add({ approved: host });
  }

  /** Call it before words of the model's own go out: a query, or a URL that it composed. */
  sent(words: string): void {
    this.#add({ sent: words });
  }

  /** Notes the links that a result or a page showed to the model. `certain` ones are known to be no echo. */
  given(links: string[], certain: string[] = []): void {
    const given = [...new Set([...certain, ...this.withoutEchoes(links)])];
    if (given.length > 0) this.#add({ given });
  }

  /** Drops each link whose host and path the model sent out earlier. An echo may gain a scheme or a parameter. */
  withoutEchoes(links: string[]): string[] {
    const sent = this.#facts().flatMap(({ sent }) => (sent ? spellings(sent) : []));
    return links.filter((link) => {
      const { hostname, port, pathname } = new URL(link);
      const place = plain(hostname + (port && `:${port}`) + pathname.replace(/\/$/, ""));
      return !sent.some((words) => names(words, place));
    });
  }

  #linksOf(typed: string): Set<string> {
    const links = this.#typedLinks.get(typed) ?? new Set(linksTyped(typed));
    this.#typedLinks.set(typed, links);
    return links;
  }

  #facts(): Fact[] {
    return this.#extension.session.ctx.sessionManager
      .getEntries()
      .flatMap((entry) => (entry.type === "custom" && entry.customType === FACT_ENTRY ? [entry.data as Fact] : []));
  }

  #add(fact: Fact): void {
    this.#extension.pi.appendEntry(FACT_ENTRY, fact);
  }
}

/** `docs.python.org` does not name `python.org`. */
function names(words: string, place: string): boolean {
  const before = words.split(place).slice(0, -1);
  return before.some((text) => !/[a-z\d][.-]?$/.test(text.slice(-2)));
}

/** The words, and each URL in them as a parser would tidy it: `/a/../b`, `:443` and `%61` must not hide an echo. */
function spellings(words: string): string[] {
  const decoded = plain(words);
  return [decoded, ...linksTyped(decoded.replace(/[?&=]/g, " ")).map(plain)];
}

function plain(text: string): string {
  let decoded = text;
  for (let round = 0; round < MAX_DECODINGS; round++) decoded = decodePercents(decoded);
  return decoded.toLowerCase().replaceAll("+", " ").replaceAll("www.", "");
}

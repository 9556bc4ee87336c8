import { unescape as decodePercents } from "node:querystring";
import type { Extension } from "../../lib/hub/extension.ts";
import { linksTyped } from "./links.ts";
import { FACT_ENTRY, type Fact } from "./typed.ts";

const MAX_DECODINGS = 4;

/** Where this conversation's URLs came from. It is kept in the session, so it follows a resume and a fork. */
export class Provenance {
  readonly #extension: Extension;

  constructor(extension: Extension) {
    this.#extension = extension;
  }

  /** Whether someone other than the model wrote every character of `url`. */
  vouchesFor({ href }: URL): boolean {
    return this.#facts().some(
      ({ typed, given }) => given?.includes(href) || (typed && linksTyped(typed).includes(href)),
    );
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

  /** Notes the links that a result or a page showed to the model. */
  given(links: string[]): void {
    const given = this.withoutEchoes(links);
    if (given.length > 0) this.#add({ given });
  }

  /** Drops each link whose host and path the model sent out earlier. An echo may gain a scheme or a parameter. */
  withoutEchoes(links: string[]): string[] {
    const sent = this.#facts().flatMap(({ sent }) => (sent ? spellings(sent) : []));
    return links.filter((link) => {
      const { hostname, port, pathname } = new URL(link);
      const host = plain(hostname.replace(/^www\./, ""));
      const place = host + (port && `:${port}`) + plain(pathname.replace(/\/$/, ""));
      return !sent.some((words) => words.includes(place));
    });
  }

  #facts(): Fact[] {
    return this.#extension.hub.ctx.sessionManager
      .getEntries()
      .flatMap((entry) => (entry.type === "custom" && entry.customType === FACT_ENTRY ? [entry.data as Fact] : []));
  }

  #add(fact: Fact): void {
    this.#extension.pi.appendEntry(FACT_ENTRY, fact);
  }
}

/** The words, and each URL in them as a parser would tidy it: `/a/../b`, `:443` and `%61` must not hide an echo. */
function spellings(words: string): string[] {
  const decoded = plain(words);
  return [decoded, ...linksTyped(decoded.replace(/[?&=]/g, " ")).map(plain)];
}

function plain(text: string): string {
  let decoded = text;
  for (let round = 0; round < MAX_DECODINGS; round++) decoded = decodePercents(decoded);
  return decoded.toLowerCase().replaceAll("+", " ");
}

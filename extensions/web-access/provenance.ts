import { unescape as decodePercents } from "node:querystring";
import { customData } from "../../lib/conversation/entries.ts";
import type { Needs } from "../../lib/hub/extension.ts";
import { linksTyped } from "./links.ts";
import { PROVENANCE_ENTRY, type ProvenanceEntry } from "./provenance-entry.ts";

const MAX_DECODINGS = 4;

/** Where this conversation's URLs came from. It is kept in the session, so it follows a resume and a fork. */
export class Provenance {
  readonly #services: Needs<"pi" | "session">;
  /** A pasted log is parsed once, and not at every fetch. */
  readonly #typedLinks = new Map<string, Set<string>>();

  constructor(services: Needs<"pi" | "session">) {
    this.#services = services;
  }

  /** Whether the person typed this exact URL, or a result or a page gave it. Otherwise the model composed it. */
  wasProvided({ href }: URL): boolean {
    return this.#entries().some(
      ({ typed, given }) => given?.includes(href) || (typed && this.#linksOf(typed).has(href)),
    );
  }

  isApproved({ host }: URL): boolean {
    return this.#entries().some(({ approved }) => approved === host);
  }

  approve({ host }: URL): void {
    this.#add({ approved: host });
  }

  /** Call it before words of the model's own go out: a query, or a URL that it composed. */
  noteSent(words: string): void {
    this.#add({ sent: words });
  }

  /** Notes the links that a result or a page showed to the model. Echoes are left out, except those in `certain`. */
  noteGiven(links: string[], certain: string[] = []): void {
    const given = [...new Set([...certain, ...this.withoutEchoes(links)])];
    if (given.length > 0) this.#add({ given });
  }

  /** Drops echoes: links whose host and path the model itself sent out earlier, whatever their scheme or query. */
  withoutEchoes(links: string[]): string[] {
    const sent = this.#entries().flatMap(({ sent }) => (sent ? spellings(sent) : []));
    return links.filter((link) => {
      const { hostname, port, pathname } = new URL(link);
      const hostAndPath = normalize(hostname + (port && `:${port}`) + pathname.replace(/\/$/, ""));
      return !sent.some((words) => mentions(words, hostAndPath));
    });
  }

  #linksOf(typed: string): Set<string> {
    const links = this.#typedLinks.get(typed) ?? new Set(linksTyped(typed));
    this.#typedLinks.set(typed, links);
    return links;
  }

  #entries(): ProvenanceEntry[] {
    return customData(this.#services.session.ctx.sessionManager.getEntries(), PROVENANCE_ENTRY);
  }

  #add(entry: ProvenanceEntry): void {
    this.#services.pi.appendEntry(PROVENANCE_ENTRY, entry);
  }
}

/** Only a whole host counts: `docs.python.org` does not mention `python.org`. */
function mentions(words: string, hostAndPath: string): boolean {
  const before = words.split(hostAndPath).slice(0, -1);
  return before.some((text) => !/[a-z\d][.-]?$/.test(text.slice(-2)));
}

/** The words, and each URL in them as a parser would tidy it: `/a/../b`, `:443` and `%61` must not hide an echo. */
function spellings(words: string): string[] {
  const decoded = normalize(words);
  return [decoded, ...linksTyped(decoded.replace(/[?&=]/g, " ")).map(normalize)];
}

function normalize(text: string): string {
  let decoded = text;
  for (let round = 0; round < MAX_DECODINGS; round++) decoded = decodePercents(decoded);
  return decoded.toLowerCase().replaceAll("+", " ").replaceAll("www.", "");
}

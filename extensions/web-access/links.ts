import MarkdownIt from "markdown-it";

/** A full stop or bracket after a URL in Chinese or Japanese text has no space before or after it. */
const WIDE_PUNCTUATION = /[\u3000-\u303f\uff01-\uff20“”‘’]/g;

/** The form in which links are compared. A fragment is never sent, so it does not count. */
export function canonicalLink(written: string, base?: URL): string | undefined {
  const url = URL.parse(written, base);
  if (!url || !/^https?:$/.test(url.protocol)) return undefined;
  url.hash = "";
  return url.href;
}

/** The links in text that the model was shown: URLs anywhere, and Markdown's links, which may be relative to `base`. */
export function linksIn(text: string, base?: URL): string[] {
  const parser = Object.assign(new MarkdownIt(), { normalizeLink: (link: string): string => link });
  const marked = parser
    .parse(text, {})
    .flatMap(({ children }) => children ?? [])
    .flatMap((token) => token.attrGet("href") ?? token.attrGet("src") ?? []);
  // A quote ends a URL in code and in JSON, where no space follows.
  const bare = parser.linkify.set({ fuzzyLink: false }).match(text.replace(/[`"]/g, " ")) ?? [];
  const written = [...marked.map(String), ...bare.map(({ url }) => url)];
  return [...new Set(written.flatMap((link) => canonicalLink(link, base) ?? []))];
}

/** The URLs among a person's words. One without a scheme counts as both https and http. */
export function linksTyped(words: string): string[] {
  const spaced = words
    .replace(WIDE_PUNCTUATION, " ")
    .replaceAll("`", " ")
    .replace(/https?:\/\//gi, " $&");
  return `${words} ${spaced}`.split(/\s+/).flatMap((word) => {
    const opened = word.replace(/^[<("'[*]+/, "");
    // Whether a closing bracket or a full stop belongs to the URL cannot be told, so every reading counts.
    const readings = [0, 1, 2, 3]
      .filter((cut) => /^[>)"'\].,;:!?*]*$/.test(opened.slice(opened.length - cut)))
      .map((cut) => opened.slice(0, opened.length - cut));
    const schemes = /^https?:\/\//i.test(opened) ? [""] : ["https://", "http://"];
    return readings.flatMap((reading) => schemes.flatMap((scheme) => canonicalLink(scheme + reading) ?? []));
  });
}

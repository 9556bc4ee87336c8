import type { Converted } from "../source.ts";
import { all, parseHtml } from "./dom.ts";
import { toMarkdown } from "./to-markdown.ts";

const FURNITURE = `nav, dialog, [role=navigation], [role=banner], [role=contentinfo], [role=search], [role=dialog],
  body > footer, [hidden], [aria-hidden=true], [style*="display:none"], [style*="display: none"]`;
/** Readability is for an article among clutter. On a long manual it is slow, and has nothing to gain. */
const MAX_ARTICLE_HTML = 500_000;

export async function convertPage(html: string, url?: string): Promise<Converted> {
  const document = parseHtml(html);
  const { title, body } = document;
  if (!body) return { format: "html", title, markdown: "" };
  const base = URL.parse(document.querySelector("base[href]")?.getAttribute("href") ?? "", url)?.href ?? url;
  for (const element of all(body, "script, style, noscript, template")) element.remove();
  // The closed tabs of a code sample are hidden too, and so is a whole page that waits for its script.
  const length = textLength(body);
  for (const element of all(body, FURNITURE)) {
    const isContent = element.querySelector("pre, main") || element.matches("pre");
    if (!isContent && (element.matches("nav") || textLength(element) < length * 0.9)) element.remove();
  }
  const content = marked(body) ?? (url ? await article(document) : undefined) ?? body;
  return { format: "html", title, markdown: toMarkdown(content, base) };
}

/** What the page itself calls its content. */
function marked(body: HTMLElement): HTMLElement | undefined {
  const [main, ...others] = all(body, "main, [role=main]");
  return main && textLength(main) > 0 && others.every((other) => main.contains(other)) ? main : undefined;
}

/** Readability's guess, unless it loses code, a table, a section, or much of the text. */
async function article(document: Document): Promise<HTMLElement | undefined> {
  const html = document.documentElement.outerHTML;
  if (html.length > MAX_ARTICLE_HTML) return undefined;
  const { Readability } = await import("@mozilla/readability");
  // It needs a newer DOM than Turndown's.
  const { parseHTML } = await import("linkedom");
  const found = new Readability(parseHTML(html).document, { keepClasses: true }).parse();
  const { body } = parseHtml(found?.content ?? "");
  const keeps = (selector: string): boolean => all(body, selector).length >= all(document.body, selector).length;
  const isWhole = ["pre", "td", "dt", "h2"].every(keeps) && textLength(body) > textLength(document.body) * 0.6;
  if (!isWhole) return undefined;
  // It takes out the heading that repeats the title.
  const heading = document.querySelector("h1");
  if (heading && !all(body, "h1, h2").some(({ textContent }) => textContent === heading.textContent)) {
    body.insertBefore(body.ownerDocument.importNode(heading, true), body.firstChild);
  }
  return body;
}

function textLength(element: Element): number {
  return element.textContent.replace(/\s+/g, "").length;
}

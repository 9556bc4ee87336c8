import { blocks } from "../markdown.ts";
import type { Converted } from "../source.ts";
import { all, parseHtml } from "./dom.ts";
import { FRAME_LINK, linkFrames, refreshOf } from "./onward.ts";
import { reveal } from "./reveal.ts";
import { toMarkdown } from "./to-markdown.ts";

const FURNITURE = `nav, dialog, [role=navigation], [role=banner], [role=contentinfo], [role=search], [role=dialog],
  body > footer, [hidden], [aria-hidden=true], [style*="display:none"], [style*="display: none"]`;
/** Readability is for an article among clutter. On a long manual it is slow, and has nothing to gain. */
const MAX_ARTICLE_HTML = 500_000;
const EDGES = "header, footer, aside, nav";
/** Room for a date or a label, but not for a reply. */
const MAX_LOST_LETTERS = 20;

export async function convertPage(html: string, url?: string): Promise<Converted> {
  const document = parseHtml(html);
  const body = document.body ?? document.querySelector("frameset");
  const titles = all(document, "title").filter((element) => !element.closest("svg"));
  const title = titles[0]?.textContent;
  if (!body) return { format: "html", title, markdown: "" };
  const base = URL.parse(document.querySelector("base[href]")?.getAttribute("href") ?? "", url)?.href ?? url;
  const refresh = refreshOf(document, base);
  reveal(body);
  for (const element of all(body, "script, style, noscript, template")) element.remove();
  // The closed tabs of a code sample are hidden too, and so is a whole page that waits for its script.
  const length = textLength(body);
  for (const element of all(body, FURNITURE)) {
    const isContent = element.querySelector("pre, main") || element.matches("pre");
    if (!isContent && (element.matches("nav") || textLength(element) < length * 0.9)) element.remove();
  }
  linkFrames(body, base);
  const main = marked(body);
  const asksPassword = all(main ?? body, "input").some(
    (input) => /^password$/i.test(input.getAttribute("type") ?? "") && !input.closest(EDGES),
  );
  const content = main ?? (url && body.nodeName === "BODY" ? await article(document) : undefined) ?? body;
  const markdown = blocks([refresh, toMarkdown(content, base)]);
  return { format: "html", title, markdown, asksPassword: asksPassword || undefined };
}

/** What the page itself calls its content. */
function marked(body: HTMLElement): HTMLElement | undefined {
  const [main, ...others] = all(body, "main, [role=main]");
  return main && textLength(main) > 0 && others.every((other) => main.contains(other)) ? main : undefined;
}

/** Readability's guess, unless it loses code, a table, a section, a frame, prose such as replies, or much of the text. */
async function article(document: Document): Promise<HTMLElement | undefined> {
  const html = document.documentElement.outerHTML;
  if (html.length > MAX_ARTICLE_HTML) return undefined;
  const { readableHtml } = await import("./readability.ts");
  const { body } = parseHtml(readableHtml(html));
  const keeps = (selector: string): boolean => all(body, selector).length >= all(document.body, selector).length;
  const isWhole =
    ["pre", "td", "dt", "h2", `.${FRAME_LINK}`].every(keeps) && textLength(body) > textLength(document.body) * 0.6;
  if (!isWhole) return undefined;
  // It takes out the heading that repeats the title.
  const heading = document.querySelector("h1");
  if (heading && !all(body, "h1, h2").some(({ textContent }) => textContent === heading.textContent)) {
    body.insertBefore(body.ownerDocument.importNode(heading, true), body.firstChild);
  }
  const kept = lettersOf(body);
  const lost = proseOf(document.body, textLength(document.body)).filter((text) => !kept.includes(text));
  return lost.join("").length > MAX_LOST_LETTERS ? undefined : body;
}

/** The pieces of text outside links, the page's edges and forms. Some sites wrap a whole page in one form. */
function proseOf(parent: Element, pageLength: number): string[] {
  return Array.from(parent.childNodes).flatMap((node) => {
    if (node.nodeType !== 1) return node.nodeType === 3 ? lettersOf(node) : [];
    const element = node as Element;
    const isBox = element.matches(`${EDGES}, form`) && textLength(element) < pageLength / 2;
    return isBox || element.matches("a[href], button, select, svg") ? [] : proseOf(element, pageLength);
  });
}

function lettersOf(node: Node): string {
  return node.textContent?.replace(/[^\p{L}\p{N}]+/gu, "") ?? "";
}

function textLength(element: Element): number {
  return element.textContent.replace(/\s+/g, "").length;
}

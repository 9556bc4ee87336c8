// Runs Readability on domino, whose DOM falls short in three places. Two are fixed on its prototypes, so only the
// parsing process may import this file.
import { Readability } from "@mozilla/readability";
import { parseHtml } from "./dom.ts";

const blank = parseHtml("");

// Element lists are not iterable. They are live, and Readability replaces elements as it loops, hence the copy.
Object.getPrototypeOf(blank.getElementsByTagName("*"))[Symbol.iterator] = function (this: HTMLCollection) {
  return Array.prototype.slice.call(this).values();
};

// `children[0]` comes from a cache that outlives changes. The built-in getter is fixed, so HTMLElement shadows it.
Object.defineProperty(Object.getPrototypeOf(Object.getPrototypeOf(blank.body)), "children", {
  configurable: true,
  get(this: Element) {
    return Array.from(this.childNodes).filter(({ nodeType }) => nodeType === 1);
  },
});

/** The HTML of what Readability takes for the page's article, or an empty string. */
export function readableHtml(html: string): string {
  const document = parseHtml(html);
  // `baseURI` throws. With neither address, links stay as they are written.
  Object.defineProperties(document, { baseURI: { value: undefined }, documentURI: { value: undefined } });
  try {
    return new Readability(document, { keepClasses: true }).parse()?.content ?? "";
  } catch {
    // Domino throws on some valid pages, such as one with an attribute named `item`. They are converted whole.
    return "";
  }
}

import { createDocument } from "@mixmark-io/domino";

const SELF_CLOSED = /<(?!br\b)(\w+)((?:\s[^<>]*)?)\/>/g;

/** Builds the tree that a browser would, with the parser that Turndown uses too. */
export function parseHtml(html: string): Document {
  // In XHTML any element may close itself. Read as HTML, `<title/>` or `<script/>` would swallow the rest.
  const isXhtml = html.slice(0, 2048).includes("www.w3.org/1999/xhtml");
  return createDocument(isXhtml ? html.replace(SELF_CLOSED, "<$1$2></$1>") : html, true);
}

export function selectAll(root: ParentNode, selector: string): HTMLElement[] {
  return Array.from(root.querySelectorAll<HTMLElement>(selector));
}

export function escapeHtml(text: string): string {
  return text.replace(/[&<"]/g, (character) => `&#${character.charCodeAt(0)};`);
}

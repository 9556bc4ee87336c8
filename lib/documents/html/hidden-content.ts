import { selectAll } from "./dom.ts";

/** Closed tabs and folded sections, which a click opens. */
const FOLDED = "[hidden=until-found], [role=tabpanel], [role=region], .tab-pane, .tab-panel, .tabcontent";

/** Puts into the markup what a visitor would get to see, and plain conversion would lose. */
export function revealHiddenContent(body: HTMLElement): void {
  for (const segment of selectAll(body, '[id^="S:"]')) placeStreamed(segment);
  for (const panel of selectAll(body, FOLDED)) {
    for (const attribute of ["hidden", "aria-hidden", "style"]) panel.removeAttribute(attribute);
  }
  for (const cell of selectAll(body, "td, th")) labelIcons(cell);
}

/** React sends a slow part last and hidden, and its script moves that to a slot, in place of a spinner. */
function placeStreamed(segment: HTMLElement): void {
  const slotOf = (kind: string): Element | null => segment.ownerDocument.getElementById(kind + segment.id.slice(1));
  const slot = slotOf("B") ?? slotOf("P");
  segment.removeAttribute("hidden");
  if (!slot || segment.contains(slot)) return;
  if (slot.id.startsWith("B")) for (const node of fallbackAfter(slot)) node.remove();
  for (const node of Array.from(segment.childNodes)) slot.before(node);
}

/** The nodes of a Suspense fallback. It ends at the comment `/$`, and may hold nested pairs of `$` and `/$`. */
function fallbackAfter(slot: Element): ChildNode[] {
  const nodes: ChildNode[] = [];
  let depth = 1;
  for (let node = slot.nextSibling; node; node = node.nextSibling) {
    const comment = node.nodeType === 8 ? node.nodeValue : "";
    if (comment?.startsWith("$")) depth++;
    if (comment === "/$" && --depth === 0) return nodes;
    nodes.push(node);
  }
  return [];
}

/** In a table of features, a tick or a cross is all that a cell says. */
function labelIcons(cell: HTMLElement): void {
  const icons = selectAll(cell, "svg, i, span, [role=img]");
  if (icons.length === 0) return;
  const titles = selectAll(cell, "svg title, svg desc").map(({ textContent }) => textContent);
  if (cell.textContent.replace(/\s/g, "") !== titles.join("").replace(/\s/g, "")) return;
  for (const icon of icons) {
    const name =
      icon.getAttribute("aria-label") ?? icon.getAttribute("title") ?? icon.querySelector("title")?.textContent;
    if (name && !icon.querySelector("img")) icon.replaceWith(` ${name} `);
  }
}

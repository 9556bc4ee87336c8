import { link } from "../markdown.ts";
import { selectAll } from "./dom.ts";

export const FRAME_LINK_CLASS = "belay-frame";

/** A frame's content is another page, so it becomes a link to that. Frames of 0 or 1 pixel are trackers. */
export function linkFrames(body: HTMLElement, base?: string): void {
  for (const frame of selectAll(body, "frame[src], iframe[src]")) {
    const href = httpUrl(frame.getAttribute("src"), base);
    if (!href || ["width", "height"].some((side) => /^[01](?:px)?$/.test(frame.getAttribute(side) ?? ""))) continue;
    const anchor = body.ownerDocument.createElement("a");
    anchor.setAttribute("href", href);
    anchor.className = FRAME_LINK_CLASS;
    anchor.textContent = `Frame: ${frame.getAttribute("title") || frame.getAttribute("name") || href}`;
    const paragraph = body.ownerDocument.createElement("p");
    paragraph.appendChild(anchor);
    frame.replaceWith(paragraph);
  }
}

/** A line that says where a `<meta>` refresh leads, if the page has one. */
export function refreshNotice(document: Document, base?: string): string {
  const refreshes = selectAll(document, "meta[http-equiv]").filter((meta) =>
    /^refresh$/i.test(meta.getAttribute("http-equiv") ?? ""),
  );
  const written = /^[\s\d.]+[;,\s]\s*(?:url\s*=\s*)?(["']?)(.+?)\1$/is.exec(
    refreshes[0]?.getAttribute("content")?.trim() ?? "",
  );
  const href = httpUrl(written?.[2], base);
  return href && href !== base ? `This page redirects to ${link("another", href)}.` : "";
}

/** In a file, which has no base, a relative address stays as written. */
function httpUrl(written: string | null | undefined, base?: string): string | undefined {
  if (!written?.trim()) return undefined;
  const url = URL.parse(written, base);
  if (!url) return base ? undefined : written;
  return /^https?:$/.test(url.protocol) ? url.href : undefined;
}

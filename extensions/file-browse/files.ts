import { readdir, stat } from "node:fs/promises";
import { extname, posix } from "node:path";
import { unescape as decodePercents } from "node:querystring";
import type { Highlighter } from "../../lib/changes/highlighter.ts";
import { convertDocument } from "../../lib/documents/convert.ts";
import { withFile } from "../../lib/documents/file.ts";
import { LIMITS, MIB } from "../../lib/documents/limits.ts";
import { decode } from "../../lib/documents/text.ts";
import { Problem } from "../../lib/input/problem.ts";
import type { Locate } from "../../lib/markdown/inline.ts";
import { renderMarkdown } from "../../lib/markdown/render.ts";
import { stripControlChars } from "../../lib/text/format.ts";
import { isGitName, type Root } from "./root.ts";
import { anchorSuffix, encodePath, MARKDOWN } from "./target.ts";
import type { Entry, FileView, Folder, Preview } from "./view.ts";

const MAX_ENTRIES = 5000;
const MAX_SOURCE_BYTES = 2 * MIB;
const MAX_SOURCE_LINES = 50_000;
const MAX_PREVIEW_CHARS = 500_000;
const SNIFF_LENGTH = 8000;

const IMAGES = new Map([
  [".png", "image/png"],
  [".jpeg", "image/jpeg"],
  [".gif", "image/gif"],
  [".webp", "image/webp"],
  [".avif", "image/avif"],
  [".bmp", "image/bmp"],
  [".jpg", "image/jpeg"],
  [".ico", "image/x-icon"],
  [".svg", "image/svg+xml"],
]);
const DOCUMENT = /\.(?:pdf|docx?|xlsx?|pptx|od[tsp]|epub)$/i;
const RENDERED = /\.(?:md|markdown|mdx|ipynb|csv|tsv|x?html?)$/i;
const BY_NAME = new Intl.Collator("en", { numeric: true });

export async function listFolder(root: Root, path: string): Promise<Folder> {
  const found = await readdir(root.locate(path), { withFileTypes: true }).catch(throwUnreadable);
  const entries: Entry[] = [];
  for (const entry of found.filter(({ name }) => !isGitName(name))) {
    const inner = posix.join(path, entry.name);
    const isLink = entry.isSymbolicLink();
    const target = isLink ? root.shows(inner) && (await stat(root.locate(inner)).catch(() => undefined)) : entry;
    entries.push({
      name: entry.name,
      kind: !target ? "link" : target.isDirectory() ? "folder" : target.isFile() ? "file" : "special",
    });
  }
  const rank = ({ kind }: Entry): number => Number(kind !== "folder");
  entries.sort((one, other) => rank(one) - rank(other) || BY_NAME.compare(one.name, other.name));
  return { entries: entries.slice(0, MAX_ENTRIES), unlisted: Math.max(0, entries.length - MAX_ENTRIES) };
}

export async function viewFile(root: Root, highlighter: Highlighter, path: string): Promise<FileView> {
  const found = await stat(root.locate(path)).catch(throwUnreadable);
  const { size } = found;
  if (found.isDirectory()) {
    const readme = (await readdir(root.locate(path)).catch(throwUnreadable)).find((name) =>
      /^readme\.(?:md|markdown)$/i.test(name),
    );
    return { kind: "folder", size, readme: readme && posix.join(path, readme) };
  }
  if (!found.isFile()) throw new Problem(415, "This is a pipe, a socket or a device, which has no content to show.");
  const isSvg = /\.svg$/i.test(path);
  if (DOCUMENT.test(path)) return { kind: "document", size };
  if (IMAGES.has(extname(path).toLowerCase()) && (!isSvg || size > MAX_SOURCE_BYTES)) return { kind: "image", size };
  if (size > MAX_SOURCE_BYTES) return { kind: "huge", size };

  const text = decode({ bytes: await bytesOf(root, path), name: path }, false);
  if (text.slice(0, SNIFF_LENGTH).includes("\0")) return { kind: "binary", size };
  const lines = text === "" ? [] : text.replace(/\r?\n$/, "").split(/\r?\n/);
  if (lines.length > MAX_SOURCE_LINES) return { kind: "huge", size };
  const [html = []] = await highlighter.highlight(path, [lines]);
  return { kind: "source", size, lines: html, preview: isSvg ? "image" : RENDERED.test(path) ? "prose" : undefined };
}

/** Markdown as it is, and any other document by way of Markdown, so nothing in it can run. */
export async function previewFile(root: Root, path: string, signal: AbortSignal): Promise<Preview> {
  const source = { bytes: await bytesOf(root, path), name: path };
  const { markdown, warning } = MARKDOWN.test(path)
    ? { markdown: decode(source, false), warning: undefined }
    : await convertDocument(source, signal);
  const text = stripControlChars(markdown.slice(0, MAX_PREVIEW_CHARS));
  // Front matter would come out as a rule and a heading.
  const { html } = await renderMarkdown(
    text.replace(/^---\n(\w+:.*?)\n---\n/s, "````yaml\n$1\n````\n"),
    linkResolver(path),
  );
  const cut =
    markdown.length > MAX_PREVIEW_CHARS &&
    `Only its first ${MAX_PREVIEW_CHARS.toLocaleString("en-US")} characters are shown.`;
  return { html, warning: [warning, cut].filter(Boolean).join(" ") || undefined };
}

/** An image keeps its type. Anything else is plain text or a download, so that no browser runs it. */
export async function rawFile(root: Root, path: string): Promise<Response> {
  await stat(root.locate(path)).catch(throwUnreadable);
  const bytes = await bytesOf(root, path);
  const isText = !bytes.subarray(0, SNIFF_LENGTH).includes(0) && !DOCUMENT.test(path);
  const type =
    IMAGES.get(extname(path).toLowerCase()) ?? (isText ? "text/plain; charset=utf-8" : "application/octet-stream");
  // An SVG that is opened by itself, not as an image, is a document on this origin.
  const isDownload = /svg|octet/.test(type);
  const headers = { "Content-Type": type, ...(isDownload && { "Content-Disposition": "attachment" }) };
  return new Response(new Uint8Array(bytes), { headers });
}

function bytesOf(root: Root, path: string): Promise<Buffer> {
  return withFile(root.locate(path), path, async (file) => {
    if ((await file.stat()).size <= LIMITS.fileBytes) return file.readFile();
    throw new Problem(413, `This file is larger than ${LIMITS.fileBytes / MIB} MiB. Open it on disk.`);
  });
}

/** Rewrites a document's relative links and images to the page's URLs for those files. */
function linkResolver(path: string): Locate {
  return (target, use) => {
    if (target.startsWith("#")) return undefined;
    const url = URL.parse(target, `file:///${encodePath(path)}`);
    const named = url?.pathname.replace(/^\/|\/$/g, "");
    if (named === undefined) return undefined;
    return use === "image" ? `raw/${named}` : `#/${named}${anchorSuffix(decodePercents(url?.hash.slice(1) ?? ""))}`;
  };
}

function throwUnreadable(error: NodeJS.ErrnoException): never {
  if (error.code === "EACCES") throw new Problem(403, "You have no permission to read this.");
  throw new Problem(404, "There is no such file or folder.", "absent");
}

import { escapeHtml } from "../html.ts";
import { columns, decodeLabels, encodeLabel, PAD } from "./label.ts";
import { fixEdgeRoutes } from "./routes.ts";
import type { Diagram } from "./translate.ts";
import { DiagramError } from "./translation.ts";

export interface Svg {
  svg: string;
  width: number;
  height: number;
}

const TITLE_HEIGHT = 28;
const TITLE_COLUMN_WIDTH = 9;
const ARROW = /class="(?:edge|message|class-relationship|er-relationship)"/g;

// An image cannot see the page's style sheet, so it carries both themes.
const THEME = `
svg{--bg:#ffffff;--fg:#1f2328;--muted:#59636e;--line:#6e7781;--accent:#59636e;--surface:#f6f8fa;--border:#8c959f}
@media (prefers-color-scheme:dark){
svg{--bg:#0d1117;--fg:#e6edf3;--muted:#b1bac4;--line:#8b949e;--accent:#b1bac4;--surface:#161b22;--border:#6e7681}}
svg{--_text-faint:var(--muted)}
text{font-family:system-ui,-apple-system,"Segoe UI",sans-serif}
.mono{font-family:ui-monospace,SFMono-Regular,Menlo,Consolas,monospace}
.edge-label[data-label="${PAD}"]{display:none}`;

// The library's own head at the start of a line points the wrong way, and it has no cross or dot.
const MARKERS = Object.entries({
  head: '<path d="M2 2.5 10 6 2 9.5z" fill="var(--accent)"/>',
  cross: '<path d="M1 2 9 10M9 2 1 10" stroke="var(--accent)" stroke-width="2"/>',
  dot: '<circle cx="6" cy="6" r="4" fill="var(--accent)"/>',
})
  .map(
    ([id, shape]) =>
      `<marker id="${id}" markerWidth="12" markerHeight="12" refX="10" refY="6" markerUnits="userSpaceOnUse" orient="auto-start-reverse">${shape}</marker>`,
  )
  .join("");

/** A self-contained SVG that follows the reader's colour scheme. */
export async function renderSvg(diagram: Diagram): Promise<Svg> {
  const { renderMermaidSVG } = await import("beautiful-mermaid");
  const drawn = renderMermaidSVG(diagram.lines.join("\n"), { padding: 16, layerSpacing: 30 });
  const [root = "", drawnWidth, drawnHeight] = /^<svg [^>]*?width="([\d.]+)" height="([\d.]+)"[^>]*>/.exec(drawn) ?? [];
  if (!(Number(drawnWidth) > 0) || (drawn.match(ARROW)?.length ?? 0) !== diagram.arrows) {
    throw new DiagramError("a part of it would be missing");
  }

  const top = diagram.title ? TITLE_HEIGHT : 0;
  const width = Math.ceil(Math.max(Number(drawnWidth), columns(diagram.title) * TITLE_COLUMN_WIDTH + 32));
  const height = Math.ceil(Number(drawnHeight)) + top;
  const title = `<text x="16" y="-6" font-size="14" font-weight="600" fill="var(--fg)">${encodeLabel([diagram.title])}</text>`;
  const css = [THEME, ...diagram.css, ...fixEdgeRoutes(drawn)].join("\n");
  const body = drawn
    .slice(root.length)
    .replace(/^ *@import url\('https:.*$/gm, "")
    // A class diagram's diamonds would lie under the box that they belong to.
    .replace(/(id="cls-(?:composition|aggregation)"[^>]*refX=)"0"/g, '$1"12"')
    .replace("</style>", () => `${escapeHtml(css)}</style>${MARKERS}${title}`);
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 ${-top} ${width} ${height}" width="${width}" height="${height}">`;
  return { svg: svg + decodeLabels(body), width, height };
}

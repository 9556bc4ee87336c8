import type { RenderResult } from "mermaid";
import { sanitizeLine } from "../../text/format.ts";
import { textOf } from "../html.ts";
import type { Drawing } from "./outcome.ts";

const MAX_LABEL_CHARS = 200;

/** Labels are measured in Arial. A Linux without a font of its widths falls back to DejaVu, which is wider. */
export const FONTS = "Arimo, Arial, Liberation Sans, Helvetica, Narrowed, sans-serif";

// A group's fill is only a tint, so that the theme's arrows and text show on it.
const STYLE = `
@font-face{font-family:Narrowed;src:local("DejaVu Sans");size-adjust:88%}
@font-face{font-family:Narrowed;src:local("DejaVu Sans Bold");font-weight:bold;size-adjust:85%}
#dark{display:none}
@media (prefers-color-scheme:dark){#light{display:none}#dark{display:inline}}
.cluster>rect,rect.rect{fill-opacity:.3}
#dark .cluster>rect,#dark rect.rect{fill-opacity:.2}
#light .cluster text{fill:#1f2328}
#dark .cluster text{fill:#e6edf3}`;

const STYLE_STATEMENT = /^[ \t]*(?:style|classDef|linkStyle) +\S+ +[\w-]+:.*/gm;

/** A text colour suits one theme at most, and Mermaid picks one to suit each fill. `stop-color` has no effect. */
export function withoutTextColors(source: string): string {
  return source.replace(STYLE_STATEMENT, (line) => line.replace(/(?<=[ ,])color:/g, "stop-color:"));
}

/** One image that follows the reader's colour scheme, from the drawings with the ids `light` and `dark`. */
export function toImage(light: RenderResult, dark: RenderResult): Drawing {
  const [width, height] = [Math.ceil(light.width), Math.ceil(light.height)];
  const root = `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">`;
  const kind = light.diagramType.replace(/-.*|Diagram$/, "");
  const title = /<title id="light-title">([^<]*)/.exec(light.svg)?.[1];
  const label = sanitizeLine(`Diagram (${kind})${title ? `: ${textOf(title)}` : ""}`, MAX_LABEL_CHARS);
  return { kind: "drawn", svg: `${root}<style>${STYLE}</style>${light.svg}${dark.svg}</svg>`, width, height, label };
}

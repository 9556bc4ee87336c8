import mermaid, { MermaidError } from "mermaid";
import { sanitizeLine } from "../../text/format.ts";
import { MAX_DIAGRAM_CHARS, MAX_DIAGRAM_PARTS, MAX_SVG_CHARS } from "../limits.ts";
import type { Outcome } from "./outcome.ts";
import { FONTS, toImage, withoutTextColors } from "./svg.ts";

const MAX_MESSAGE_CHARS = 200;
// A critical Gantt task would have dark text on pure red.
const LIGHT = { theme: "default", themeVariables: { critBkgColor: "#ffcecb" } } as const;

// No icon pack or plugin is registered, so Mermaid has nothing to load but its own code.
mermaid.initialize({
  // The page decides between light and dark, so a diagram may not.
  secure: ["theme", "themeVariables", "themeCSS", "darkMode", "fontFamily"],
  fontFamily: FONTS,
  output: { cssVariables: false, dataAst: false },
  securityLevel: "stricter",
  limits: {
    maxSourceLength: MAX_DIAGRAM_CHARS,
    maxNodes: MAX_DIAGRAM_PARTS,
    maxEdges: MAX_DIAGRAM_PARTS,
    maxOutputLength: MAX_SVG_CHARS,
  },
});

async function draw(source: string): Promise<Outcome> {
  try {
    // Mermaid's theme "auto" would take one drawing, but leaves light boxes behind light text in the dark.
    const light = await mermaid.render("light", source, { config: LIGHT });
    return toImage(light, await mermaid.render("dark", source, { config: { theme: "dark" } }));
  } catch (error) {
    if (!(error instanceof MermaidError)) return { kind: "skipped", message: "Mermaid failed to draw it." };
    const message = sanitizeLine(error.shortMessage, MAX_MESSAGE_CHARS);
    const isInvalid = ["SYNTAX", "SEMANTIC", "UNSUPPORTED_DIAGRAM"].includes(error.code);
    return isInvalid ? { kind: "invalid", line: error.line, message } : { kind: "skipped", message };
  }
}

process.on("message", async (source: string) => process.send?.(await draw(withoutTextColors(source))));
process.send?.("ready");

// Authors choose colours for a white page. Relative colours let the browser adapt any of them, named ones included.

const COLOUR = String.raw`#[\da-f]{3,8}|(?:rgb|hsl)a?\([\d\s.,%]+\)|(?!none|transparent)[a-z]+`;
/** The CIELAB lightness at which black and white text have the same contrast, about 4.6 to 1. */
const MIDDLE_LIGHTNESS = 49.4;

/** The last value of a property in a Mermaid style such as `fill:#f9f,stroke:#333`, when it has the given form. */
function property(style: string, name: string, form: string): string | undefined {
  const pattern = new RegExp(String.raw`(?:^|,)\s*${name}\s*:\s*(${form})\s*(?=,|!|$)`, "gi");
  return [...style.matchAll(pattern)].at(-1)?.[1];
}

/** CSS declarations for a line or an outline, kept visible on both page colours. */
export function strokeOf(style: string): string {
  const colour = property(style, "stroke", COLOUR);
  const width = property(style, "stroke-width", String.raw`\d(?:\.\d+)?(?:px)?`);
  const dashes = property(style, "stroke-dasharray", String.raw`\d+(?: +\d+)*`);
  return [
    colour && `stroke:lab(from ${colour} clamp(42,l,62) a b);`,
    width && `stroke-width:${width};`,
    dashes && `stroke-dasharray:${dashes};`,
  ].join("");
}

/** CSS rules that fill `shape` and write `text` in black or white, whichever can be read on it. */
export function fillRules(style: string, shape: string, text: string): string[] {
  const fill = property(style, "fill", COLOUR);
  if (!fill) return [];
  // A translucent fill is taken over white, so that the text suits it on either page.
  const channels = ["r", "g", "b"].map((channel) => `calc(${channel} * alpha + 255 * (1 - alpha))`);
  const opaque = `rgb(from ${fill} ${channels.join(" ")} / 1)`;
  return [`${shape}{fill:${opaque}}`, `${text}{fill:lab(from ${opaque} calc((${MIDDLE_LIGHTNESS} - l) * 1000) 0 0)}`];
}

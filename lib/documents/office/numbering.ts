/** How one level of a list is numbered. */
export interface Level {
  start: number;
  /** How it writes its first number: `1`, `01`, `a`, `A`, `i` or `I`. Empty for a bullet. */
  format: string;
  /** Such as `%1.%2` or `(%3)`, where `%1` is the number of the outermost level. */
  pattern: string;
}

const ROMAN = { m: 1000, cm: 900, d: 500, cd: 400, c: 100, xc: 90, l: 50, xl: 40, x: 10, ix: 9, v: 5, iv: 4, i: 1 };
const MAX_ROMAN_OR_LETTER = 3999;

/** Counts an item at `depth` in `counts`, and gives the number that a word processor shows before it. */
export function nextNumber(counts: number[], levels: readonly Level[], depth: number, restart?: number): string {
  const level = levels[depth];
  if (!level) return "";
  const last = counts[depth];
  counts.length = depth;
  for (let above = 0; above < depth; above++) counts[above] ??= levels[above]?.start ?? 1;
  counts.push(restart ?? (last === undefined ? level.start : last + 1));
  if (!level.format) return "";
  return level.pattern.replace(/%(\d)/g, (_, at) => numeral(counts[at - 1] ?? 1, levels[at - 1]?.format ?? "")).trim();
}

function numeral(number: number, format: string): string {
  if (!/^[ai]$/i.test(format) || number < 1 || number > MAX_ROMAN_OR_LETTER) {
    return format && String(number).padStart(format === "01" ? 2 : 1, "0");
  }
  const text = /a/i.test(format)
    ? (((number - 1) % 26) + 10).toString(36).repeat(Math.ceil(number / 26))
    : roman(number);
  return /[AI]/.test(format) ? text.toUpperCase() : text;
}

function roman(number: number): string {
  const largest = Object.entries(ROMAN).find(([, value]) => value <= number);
  return largest ? largest[0] + roman(number - largest[1]) : "";
}

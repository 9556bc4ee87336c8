import type { StateBlock } from "markdown-it";

const PIPE = /(?<!\\)\|/;

/**
 * Repairs the table row that the parser has just read, if it has more cells than the header. GitHub drops the rest,
 * and a reviewer would approve text never shown. The usual cause is a pipe in code, such as `string | null`.
 */
export function keepSurplusCells(state: StateBlock): void {
  const start = state.tokens.findLastIndex((token) => token.type === "tr_open");
  const line = state.tokens[start]?.map?.[0];
  if (line === undefined) return;
  const cells = state.tokens.slice(start).filter((token) => token.type === "inline");
  const row = state.src
    .slice((state.bMarks[line] ?? 0) + (state.tShift[line] ?? 0), state.eMarks[line])
    .trim()
    .replace(/^\||(?<!\\)\|$/g, "");
  if (row.split(PIPE).length <= cells.length) return;

  const texts = row.replace(/`[^`]*`/g, (code) => code.split(PIPE).join("\\|")).split(PIPE);
  for (const [index, cell] of cells.entries()) {
    const own = texts.slice(index, index === cells.length - 1 ? undefined : index + 1);
    cell.content = own.join("|").replaceAll("\\|", "|").trim();
  }
}

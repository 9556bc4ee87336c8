import Papa from "papaparse";
import { sheet } from "./markdown.ts";
import { type Converted, unreadable } from "./source.ts";

/** A tie goes to the earlier one, since a file of semicolons may have a decimal comma in every row. */
const SEPARATORS = ["\t", ";", ",", "|"];

/** Values stay as they are written: nothing is read as a number or a date. */
export function convertCsv(file: string): Converted {
  // Excel's own way to name the separator.
  const [hint = "", named] = /^"?sep=(.)"?\n/i.exec(file) ?? [];
  const text = file.slice(hint.length);
  const delimiter = named ?? SEPARATORS.toSorted((a, b) => consistentRows(text, b) - consistentRows(text, a))[0];
  const { data, errors } = Papa.parse<string[]>(text, { delimiter, newline: "\n" });
  const format = delimiter === "\t" ? "tsv" : "csv";
  const [broken] = errors;
  if (!broken) return { format, markdown: sheet(data) };
  // Most programs that write tabs quote nothing, so there a stray quote is only a character.
  if (format === "tsv") return { format, markdown: sheet(text.split("\n").map((line) => line.split("\t"))) };
  const line = file.slice(0, hint.length + (broken.index ?? 0)).split("\n").length;
  throw unreadable(
    `the quoted value on line ${line} does not close properly, so the file is cut off or malformed. Use read to see it as text.`,
  );
}

/** How many of the first rows `delimiter` cuts into the same number of cells. Papa's own guess is misled by a title. */
function consistentRows(text: string, delimiter: string): number {
  const { data } = Papa.parse<string[]>(text.slice(0, 100_000), { delimiter, newline: "\n", preview: 100 });
  const split = data.filter((row) => row.length > 1);
  return Math.max(0, ...[...Map.groupBy(split, (row) => row.length).values()].map((rows) => rows.length));
}

import { expect, test } from "vitest";
import { convertCsv } from "../../../lib/documents/csv.ts";
import { convert, markdownOf } from "./samples.ts";

const CSV = 'Shop,Day,Price\nZürich,01/02/2024,"1,5"\nBern,2024-12-31,007\n';
const SEMICOLONS = "Shop;Day;Price\nZürich;01/02/2024;1,5\nBern;2024-12-31;007\n";
const TABS = SEMICOLONS.replaceAll(";", "\t");
const TABLE = "| Shop | Day | Price |\n| --- | --- | --- |\n| Zürich | 01/02/2024 | 1,5 |\n| Bern | 2024-12-31 | 007 |";

test.for([
  ["a BOM, CRLF and an upper-case extension", `\ufeff${CSV.replaceAll("\n", "\r\n")}`, "SALES.CSV"],
  ["UTF-16 and tabs", Buffer.from(`\ufeff${TABS}`, "utf16le"), "sales.txt"],
  ["big-endian UTF-16", Buffer.from(`\ufeff${CSV}`, "utf16le").swap16(), "sales.csv"],
  ["semicolons, under a workbook's name", SEMICOLONS, "sales.xls"],
  ["no extension", CSV, "sales"],
  ["carriage returns alone", SEMICOLONS.replaceAll("\n", "\r"), "sales"],
])("a table saved with %s reads the same", async ([, content, name]) => {
  expect(await convert(content, name)).toMatchObject({ markdown: TABLE });
});

test.for([
  ["Excel's separator line", `sep=;\n${SEMICOLONS}`, TABLE],
  ["empty rows and columns", `\n${CSV.replaceAll("\n", ",,\n,,,,\n")}`, TABLE],
  ["a title", `Sales, first quarter\n\n${SEMICOLONS}`, `Sales, first quarter\n\n${TABLE}`],
  ["a padded title", `Sales,,\n,,\n${CSV}`, `Sales\n\n${TABLE}`],
  [
    "a header of two rows",
    "Shop,,Sold,,,\na,b,c,d,e,f\n1,2,3,4,5,6",
    "| Shop |  | Sold |  |  |  |\n| --- | --- | --- | --- | --- | --- |\n| a | b | c | d | e | f |\n| 1 | 2 | 3 | 4 | 5 | 6 |",
  ],
  ["a line break and quotes in a value", 'a,b\n"x\n""y""",1', '| a | b |\n| --- | --- |\n| x<br>"y" | 1 |'],
  ["a stray quote among tabs", 'a\tb\n"Big" wall\t1', '| a | b |\n| --- | --- |\n| "Big" wall | 1 |'],
  ["a row longer than the header", "a,b\n1,2\n3,4,5", "| a | b |  |\n| --- | --- | --- |\n| 1 | 2 |  |\n| 3 | 4 | 5 |"],
])("a table with %s", ([, text, markdown]) => {
  expect(convertCsv(text).markdown).toBe(markdown);
});

test("a file that is not UTF-8 is not guessed at: a warning names the cause", async () => {
  const { markdown, warning } = await convert(Buffer.from(CSV, "latin1"), "sales.csv");
  expect(markdown).toBe(TABLE.replace("ü", "\ufffd"));
  expect(warning).toMatch(/an encoding that it does not name.* Convert it to UTF-8/);
  expect((await convert(Buffer.from(`\ufeff${CSV}`, "utf16le"), "sales.csv")).warning).toBeUndefined();
});

test.for([
  ["prose", "Yes, it is.\nNo, it is not.\nWell, maybe."],
  ["text with Windows line ends", "One\r\nTwo\r\n"],
  ["code", "\ta();\n\tb();\n\tc();"],
  ["JSON lines", '{"a":1,"b":2}\n{"a":1,"b":2}\n{"a":1,"b":2}'],
  ["a note about PDF", "A PDF starts with %PDF-1.7 and ends with %%EOF."],
])("%s passes through as text", async ([, text]) => {
  expect(await convert(text, "notes.txt")).toMatchObject({ format: "text", markdown: text });
});

test("a notebook shows its cells and outputs, and no picture's bytes", async () => {
  const outputs = [
    { text: ["6", "0\n"] },
    { data: { "image/png": "AAAA", "text/plain": "<Figure>" } },
    { ename: "ValueError", evalue: "short", traceback: [] },
  ];
  const cells = [
    { cell_type: "markdown", source: "# Ropes" },
    { cell_type: "code", source: ["if a:\n", "  b()"], outputs },
  ];
  const notebook = JSON.stringify({ cells, metadata: { language_info: { name: "python" } }, nbformat: 4 });
  expect(await markdownOf(notebook)).toBe(
    "[Cell 1]\n\n# Ropes\n\n[Cell 2]\n\n```python\nif a:\n  b()\n```\n\n```output\n60\n```\n\n[Image]\n\n```error\nValueError: short\n```",
  );
  await expect(convert(notebook.slice(0, 99), "a.ipynb")).rejects.toThrow("Cannot read a.ipynb: it is cut off");
  await expect(convert('{"cells": [],\n"a": NaN}', "a.ipynb")).rejects.toThrow("its JSON is broken on line 2");
});

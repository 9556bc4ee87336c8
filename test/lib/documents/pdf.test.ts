import { expect, test } from "vitest";
import { drawText, makePdf } from "./make-pdf.ts";
import { convert, fixture, markdownOf, parsed } from "./samples.ts";

test("every page has its mark, and Chinese in a font that is only named is read", async () => {
  expect(await markdownOf(makePdf(["Café\nsecond line", "绳索安全"]))).toBe(
    "[Page 1]\n\nCafé\nsecond line\n\n[Page 2]\n\n绳索安全",
  );
});

test("a page with no text among others is pointed out", async () => {
  const { markdown, warning } = await convert(makePdf(["One", ""]));
  expect(markdown).toContain("[Page 2]\n\n(No text: blank or scanned.)");
  expect(warning).toContain("1 of 2");
});

test("pages that hold only a scanner's stamp are pointed out, and short pages without pictures are not", async () => {
  const stamped = (entries: string) => makePdf([{ content: drawText("Scanned with an app", 400, 10), entries }]);
  const bulk = `/Data (${"x".repeat(50_000)})`;
  expect((await convert(stamped(`/Thumb << /Subtype /Image ${bulk} >>`))).warning).toContain("may be scanned: 1 of 1");
  expect((await convert(stamped(bulk))).warning).toBeUndefined();
});

test("two columns are read one after the other, and are no table", async () => {
  const column = (name: string) => Array.from({ length: 30 }, (_, row) => `${name} line ${row}`);
  const draw = (name: string, x: number) =>
    column(name)
      .map((line, row) => drawText(line, x, 800 - 13 * row))
      .join("");
  const markdown = await parsed(makePdf([{ content: draw("Left", 50) + draw("Right", 300) }]));
  expect(markdown).toBe(`[Page 1]\n\n${column("Left").join("\n")}\n\n${column("Right").join("\n")}`);
});

test("a table turned sideways, with wrapped and empty cells, keeps its columns", async () => {
  const cells = [
    ["Rope", 0, 0],
    ["Use", 100, 0],
    ["Price", 200, 0],
    ["Single", 0, 18],
    ["dynamic", 0, 30],
    ["Sport", 100, 18],
    ["120", 200, 18],
    ["Twin", 0, 48],
    ["90", 206, 48],
  ];
  const content = `0 1 -1 0 500 0 cm\n${cells.map(([text, x, y]) => drawText(text, 50 + x, 400 - y)).join("")}`;
  expect(await parsed(makePdf([{ content }]))).toBe(
    "[Page 1]\n\n| Rope | Use | Price |\n| --- | --- | --- |\n| Single dynamic | Sport | 120 |\n| Twin |  | 90 |",
  );
});

/** Lines of words, each as `x text`. Marked, so that PDF.js does not join those that are close. */
function placed(...lines: string[][]) {
  const draw = (word: string, y: number) => {
    const [x, ...text] = word.split(" ");
    return `/Span BMC ${drawText(text.join(" "), Number(x), y)} EMC\n`;
  };
  return makePdf([
    { content: lines.flatMap((words, row) => words.map((word) => draw(word, 800 - 16 * row))).join("") },
  ]);
}

test("a cell that fills its column stays apart from the next, and a dash in a cell is no bullet", async () => {
  const pdf = placed(
    ["50 Code", "100 Use", "200 Price"],
    ["50 1234567", "100 Sport", "200 90"],
    ["50 -", "100 Ice"],
    ["50 8", "100 Wall", "200 70"],
  );
  expect(await parsed(pdf)).toContain("| 1234567 | Sport | 90 |\n| - | Ice |  |\n| 8 | Wall | 70 |");
});

test("a numbered list and justified lines are no table, though their gaps line up", async () => {
  const list = placed(["50 1.", "66 Tie in"], ["50 2.", "66 Climb"]);
  expect(await parsed(list)).toBe("[Page 1]\n\n1. Tie in\n2. Climb");
  const justified = placed(["50 111", "75 222", "100 333"], ["50 444", "75 555", "100 666"]);
  expect(await parsed(justified)).toBe("[Page 1]\n\n111 222 333\n444 555 666");
});

test("what was typed into a form, and comments, are read", async () => {
  const entries = `/Annots [<< /Subtype /Widget /FT /Tx /T (Rope) /V (Twin) /Rect [0 0 9 9] >>
    << /Subtype /Text /Contents (Too short) /Rect [0 0 9 9] >>]`;
  const markdown = await parsed(makePdf([{ content: drawText("Order", 50, 800), entries }]));
  expect(markdown).toContain("Field Rope: Twin");
  expect(markdown).toContain("Comment: Too short");
});

test("a PDF that opens without a password is read, as is one with junk around it", async () => {
  expect(await markdownOf(fixture("no-printing.pdf"))).toContain("Rope report");
  const padded = Buffer.concat([Buffer.from("Warning: x\n"), makePdf(["Padded"]), Buffer.alloc(4000)]);
  expect(await markdownOf(padded)).toContain("Padded");
});

test("a tagged table is read by its tags, even where its cells touch", async () => {
  const { markdown } = await convert(fixture("tagged.pdf"));
  expect(markdown).toContain("| Rope | Length | Use |\n| --- | --- | --- |\n| Single | 60 m | Sport routes, and any");
  expect(markdown).toContain("| Twin |  | Ice \\| mixed |");
});

import * as fc from "fast-check";
import { expect, it } from "vitest";
import { renderComment } from "../../../lib/markdown/comment.ts";
import { textOf } from "../../../lib/markdown/html.ts";

const shown = (source) => textOf(renderComment(source)).trim();

it("formats emphasis, code, lists, quotes and tables, and a newline breaks the line", () => {
  expect(renderComment("*a* `b`\nc")).toBe("<p><em>a</em> <code>b</code><br>\nc</p>\n");
  expect(renderComment("# a\n> b\n\n3. c\n7. d\n\n|e|\n|-|\n|f|")).toMatch(
    /^<p><strong>a<.*<blockquote>.*<li value="3">c.*<li value="7">d.*<td>f/s,
  );
});

it.each([
  ["[docs](https://a.example/x)", "docs (https://a.example/x)", 1],
  ["https://a.example/%41", "https://a.example/%41", 1],
  ["<a@b.example>", "a@b.example", 1],
  ["![shot](https://a.example/i.png)", "!shot (https://a.example/i.png)", 1],
  ["[a](src/a.ts)", "a (src/a.ts)", 0],
  ["[a](x&#xe0041;)", "a (x&#xe0041;)", 0],
  ["[a](javascript:b)", "[a](javascript:b)", 0],
  ['[a](b "title")', '[a](b "title")', 0],
  ["[a]: b", "[a]: b", 0],
  ["<!-- a --><details>b</details>", "<!-- a --><details>b</details>", 0],
  ["```mermaid and more\npie\n```", "mermaid and more\npie", 0],
  ["a\x1b]8;;b\x07\u{e0041}\u200b", "a‹U+001B›]8;;b‹U+0007›‹U+E0041›‹U+200B›", 0],
  ["❤️‍🔥 1️⃣ می‌روم 😀\ufe0f\ufe01", "❤️‍🔥 1️⃣ می‌روم 😀\ufe0f‹U+FE01›", 0],
])("%j reads %j", (source, text, links) => {
  expect(shown(source)).toBe(text);
  expect(renderComment(source).split("<a ")).toHaveLength(links + 1);
});

it("every word of the source shows, and only plain elements appear", () => {
  const piece = fc.constantFrom(
    ..."\n\n\n\r \t|||[]()<>!\"'`*_~#\\&;:-",
    ...["W", "W", " W ", "\n\n", "```", "~~~W W\n", "    ", "> ", "- ", "1. ", "\n|-|\n", "\n-|-\n", "|W|W|W|", "\\|"],
    ...["[W]: W", "[W](W)", "](", "[W][W]", ' "W")', "![W](W 'W')", "[^W]: ", "https://W.example/", "<https://W>"],
    ...[
      "<!--",
      "-->",
      "<details>",
      "&W;",
      "\x1b]8;;",
      "\x07",
      "\x9d",
      "---\nW: W\n---\n",
      ">".repeat(40),
      "[".repeat(40),
    ],
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 24, size: "max" }), (pieces) => {
      const words = [];
      const source = pieces.join("").replaceAll("W", () => {
        words.push(`w${words.length}x`);
        return words.at(-1);
      });
      const html = renderComment(source);
      expect(words.filter((word) => !textOf(html).includes(word))).toEqual([]);
      for (const [tag] of html.matchAll(/<[^>]*>?/g)) {
        expect(tag).toMatch(
          /^<\/?(?:p|br|hr|em|strong|s|a|code|pre|[uo]l|li|blockquote|div|span|table|thead|tbody|t[rhd])(?: (?:class|tabindex|start|value|target|rel|href(?=="https?:))="[^"]*")*>$/,
        );
      }
    }),
    { seed: 17, numRuns: 3000 },
  );
});

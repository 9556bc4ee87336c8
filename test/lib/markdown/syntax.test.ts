import { describe, expect, it } from "vitest";
import { textOf } from "../../../lib/markdown/html.ts";
import { renderMarkdown } from "../../../lib/markdown/render.ts";

const html = async (source) => (await renderMarkdown(source)).html.replaceAll("\n", "");
const formulas = async (source) =>
  [...(await renderMarkdown(source)).html.matchAll(/data-tex="([^"]*)"/g)].map(([, tex]) => textOf(tex).trim());

describe("formulas", () => {
  it.each([
    ["$a*b + c*d$", "a*b + c*d"],
    ["It is $O(n \\log n)$, or $2n$ for $n$th.", "O(n \\log n)", "2n", "n"],
    ["$5 buys $x_1$/$x_2$", "x_1", "x_2"],
    ["当$x<1$时", "x<1"],
    ["$ \\alpha $ and $0^+$", "\\alpha", "0^+"],
    ["$\\$5 + x$", "\\$5 + x"],
    ["$`a b`$", "a b"],
    ["so \\(x\\) and \\( a_i * b_i \\) and \\[ E = mc^2 \\]", "x", "a_i * b_i", "E = mc^2"],
    ["so $$ a = b $$ and $$c$$", "a = b", "c"],
    ["Thus\n$$\na\n- b\n=\nc\n$$\nholds", "a\n- b\n=\nc"],
    ["- item\n  \\[\n  a\n  + b\n  \\]", "a\n+ b"],
    ["> $$\\frac{a}{b}\n> + c$$", "\\frac{a}{b}\n+ c"],
    ["```math\na*b*c\n```", "a*b*c"],
  ])("%j has formulas", async (source, ...expected) => {
    expect(await formulas(source)).toEqual(expected);
  });

  it.each([
    "$5 and $10",
    "$5-$10, $5–$10 or $5/$10",
    "US$5 or CA$7",
    "5$ and 10$",
    "$5 (or 4$)",
    "$ 5 and $ 6",
    "**$5** or **$6**",
    "[$5](https://a.example) or [6$](https://a.example)",
    "$HOME/$USER and $PATH:$HOME",
    "$1 $2, $1$2 and $?/$!",
    "$(pwd)/$(date) and $a/$@",
    ["$", "{A}/$", "{B}"].join(""),
    "$PROJECT_DIR$/src",
    "echo $$ and kill $$",
    "from $$ to $$$",
    "DO $$ BEGIN RETURN 1; END $$",
    "$5 for `a$` and `$x$`",
    "\\$x\\$",
    "see \\[1\\] and \\[a\\_b\\] \\(optional\\)",
    "\\[x\\]",
    "s/\\(a\\)/b/",
    "$$\n\n# Not closed\n\n$$",
    "```sh\necho $a$\n```",
  ])("%j has none", async (source) => {
    expect(await formulas(source)).toEqual([]);
  });

  it("the text is the source", async () => {
    const source = "So $a*b + c*d$ and \\(\\frac{a}{\\) hold.";
    expect((await renderMarkdown(source)).text).toBe(`${source}\n`);
  });
});

describe("footnotes", () => {
  it("a reference and its note link to each other", async () => {
    const output = await html("a[^Why] b[^why]\n\n[^why]: Because");
    expect(output).toContain(
      'a<sup><a href="#footnote-1" id="footnote-1-ref">[Why]</a></sup> b<sup><a href="#footnote-1">[why]</a></sup>',
    );
    expect(output).toMatch(/id="footnote-1"><a href="#footnote-1-ref".*Because/);
  });

  it("no note is lost, and what is no note stays text", async () => {
    const { text } = await renderMarkdown("a[^1] [^2] ^[a-z]\n\n[^1]: b\n\n    c\n[^1]: again\n[^x]: [^y]: unused");
    expect(text.trim().split(/\s+/).join(" ")).toBe("a[1] [^2] ^[a-z] [1] b c [1] again [x] [y] unused");
    expect((await renderMarkdown(`${"[^a]: ".repeat(50)}deep`)).text).toContain("deep");
  });
});

describe("tags", () => {
  const fold = '<details class="fold">';

  it.each([
    [
      "<details>\n<summary>*S*</summary>\n\n- a\n</details>\nb",
      `${fold}<summary><em>S</em></summary><ul><li>a</li></ul></details><p>b</p>`,
    ],
    [
      "a\n<DETAILS open><summary>S</summary>b</details>",
      '<p>a</p><details class="fold" open><summary>S</summary><p>b</p></details>',
    ],
    ["<details>\n<summary>\nS\n</summary>\na\nb</details>", `${fold}<summary>S</summary><p>ab</p></details>`],
    [
      "<details>\n<details>\na\n</details>\n</details>",
      `${`${fold}<summary>Details</summary>`.repeat(2)}<p>a</p></details></details>`,
    ],
    [
      "<kbd>Ctrl</kbd>+<kbd>*C*</kbd> H<sub>2</sub>O<br/>x<sup>2</sup>",
      "<p><kbd>Ctrl</kbd>+<kbd><em>C</em></kbd> H<sub>2</sub>O<br>x<sup>2</sup></p>",
    ],
  ])("%j is rendered", async (source, expected) => {
    expect(await html(source)).toBe(expected);
  });

  it.each([
    "<details>\n<summary>never closed</summary>\na",
    "</details>\na\n<summary>b</summary>",
    "<details ontoggle=a>\nb\n</details>",
    "> <details>\n\n</details>",
    "<kbd class=a>b</kbd> <sub>c <br clear=all>",
    "*<kbd>a*</kbd>",
    "\\<kbd>a\\</kbd> `<br>` &lt;br>",
  ])("%j stays text", async (source) => {
    const rendered = await renderMarkdown(source);
    expect(rendered.html).not.toMatch(/<\/?(?:details|summary|kbd|sub|br)/);
    expect(rendered.text.match(/<[^>]*>/g)).toHaveLength(source.match(/(?:<|&lt;)[^>]*>/g).length);
  });
});

import { describe, expect, test } from "vitest";
import { convertPage } from "../../../lib/documents/html/page.ts";
import { convert, markdownOf } from "./samples.ts";

const url = "https://docs.example/guide/start.html";
const read = async (html: string) => (await convertPage(html, url)).markdown;

test.for([
  ["a language on the code", '<pre><code class="language-js">a_b * 2\n  c</code></pre>', "```js\na_b * 2\n  c\n```"],
  [
    "a language on a wrapper",
    '<div class="highlight-python3"><div><pre><span>x</span> = 1</pre></div></div>',
    "```python3\nx = 1\n```",
  ],
  ["lines as elements", "<pre><div>a<br></div><div>&nbsp; b</div><button>Copy</button></pre>", "```\na\n  b\n```"],
  ["a fence inside", "<pre>```\nx\n```</pre>", "````\n```\nx\n```\n````"],
  ["code in a list", "<ol start=3><li>Run<pre>a\n b</pre></ol>", "3. Run\n\n   ```\n   a\n    b\n   ```"],
  ["line numbers", '<table><tr><td class="linenos"><pre>1</pre><td><pre>go()</pre></table>', "```\ngo()\n```"],
  [
    "a closed tab of code",
    "<p>Tabs</p><div hidden><pre>yarn</pre></div><p hidden>Secret</p>",
    "Tabs\n\n```\nyarn\n```",
  ],
  [
    "spans, a list and a bar in cells",
    "<table><caption>Ropes</caption><tr><td colspan=2>Kind<td>Use<tr><td rowspan=2>A<td>1<td><code>a||b</code><tr><td>2<td><ul><li>x<li>y</ul></table>",
    "Ropes\n\n| Kind |  | Use |\n| --- | --- | --- |\n| A | 1 | `a\\|\\|b` |\n| A | 2 | - x<br>- y |",
  ],
  [
    "code in a cell",
    "<table><tr><th>Call<th>Example<tr><td>tie<td><pre>tie(\n  8)</pre></table>",
    "| Call | Example |\n| --- | --- |\n| tie | (code 1 below) |\n\n(code 1)\n\n```\ntie(\n  8)\n```",
  ],
  ["a table used for layout", "<table><tr><td>Menu<td><h1>Title</h1><p>Body</table>", "Menu\n\n# Title\n\nBody"],
  [
    "relative links",
    '<a href="../a (1).html">A</a> <img src="/b.png" alt="B"> <a href="javascript:x()">C</a> <img src="data:image/png;base64,AAAA" alt="D">',
    "[A](https://docs.example/a%20%281%29.html) ![B](https://docs.example/b.png) C [Image: D]",
  ],
  [
    "markup in a code span",
    '<code>use <a href="m">mod_<b>x</b></a> <var>a&lt;b</var></code>',
    "`use` [`mod_x`](https://docs.example/guide/m) `a<b`",
  ],
  ["a base", '<base href="/v2/"><a href="a">A</a>', "[A](https://docs.example/v2/a)"],
  ["a permalink and a power", '<h2>Force<a href="#f">¶</a></h2>10<sup>3</sup> N', "## Force\n\n10^3 N"],
  [
    "furniture",
    "<nav>Home</nav><div>Ad</div><main><p>Text</p><script>x()</script></main><footer>Legal</footer>",
    "Text",
  ],
])("a page with %s", async ([, html, markdown]) => {
  expect(await read(`<!doctype html><title>T</title>${html.includes("<main>") ? html : `<main>${html}</main>`}`)).toBe(
    markdown,
  );
});

test("an article is taken out of its clutter, but never at the cost of code", async () => {
  const story = `<div class="post"><h1>Knots</h1>${"<p>Tie the knot, dress it, and have a partner check it before you climb.</p>".repeat(20)}</div>`;
  const page = (aside: string) =>
    `<title>Knots</title><div class="sidebar"><a href="/x">Buy now</a>${aside}</div>${story}`;
  const article = await read(page(""));
  expect(article).toMatch(/^# Knots\n\nTie the knot/);
  expect(article).not.toContain("Buy now");
  expect(await read(page("<pre>tie()</pre>"))).toContain("```\ntie()\n```");
});

describe("decoded as a browser would", () => {
  const bytes = (html: string, hex: string) => Buffer.concat([Buffer.from(html), Buffer.from(hex, "hex")]);
  test.for([
    ["GBK by the header", bytes('<meta charset="utf-8"><p>', "d6d0cec4"), "text/html; charset=GB2312", "中文"],
    ["Shift_JIS by a meta", bytes('<meta charset="shift_jis"><p>', "93fa967b"), "text/html", "日本"],
    ["Latin-1 as windows-1252", bytes("<p>", "8093e994"), 'text/html; charset="iso-8859-1"', "€“é”"],
    ["a BOM over the header", Buffer.from("\ufeff<p>é中", "utf16le"), "text/html; charset=gbk", "é中"],
    ["UTF-8 that nothing declares", Buffer.from("<p>é中"), "text/html; charset=nonsense", "é中"],
    [
      "plain text by the header alone",
      bytes("<meta charset=gbk>", "93fa"),
      "text/plain; charset=shift_jis",
      "<meta charset=gbk>日",
    ],
    ["JSON untouched", Buffer.from('{"a": "<b>é</b>"}'), "application/ld+json", '{"a": "<b>é</b>"}'],
  ])("%s", async ([, content, contentType, text]) => {
    expect(await markdownOf(content, "page.html", { contentType, url })).toBe(text);
  });
});

test("an empty page is empty Markdown when fetched, and an error as a file", async () => {
  const html = '<html><title>App</title><div id="root"></div><script src="a.js"></script>';
  expect(await convert(html, "app", { url })).toEqual({ format: "html", title: "App", markdown: "" });
  await expect(convert(html, "app.html")).rejects.toThrow("Cannot read app.html: it holds no text.");
});

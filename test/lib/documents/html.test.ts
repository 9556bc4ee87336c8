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
  [
    "numbers in the lines",
    '<pre><span class="line"><span class="ln">1</span>a\n</span><span style="display:flex"><span style="user-select:none"> 2</span>7\n</span></pre>',
    "```\na\n7\n```",
  ],
  [
    "numbers in a column",
    '<table><tr><td><pre><span class="lnt">1\n</span></pre><td><pre>go()</pre></table>',
    "```\ngo()\n```",
  ],
  [
    "lines as blocks",
    '<pre><span style="display:block">a</span><span class="line">b</span>c</pre>',
    "```\na\nb\nc\n```",
  ],
  [
    "lines that end themselves",
    '<pre><div><span class="line">a</span></div>\n<span class="line">b</span>\nc</pre>',
    "```\na\nb\nc\n```",
  ],
  [
    "closed panels",
    '<p>Tabs<div role="tabpanel" hidden>Yarn</div><div hidden="until-found">Answer</div>',
    "Tabs\n\nYarn\n\nAnswer",
  ],
  [
    "parts that React streams",
    '<main><!--$?--><template id="B:0"></template><p>Loading</p><!--/$--><p>End</p></main><div hidden id="S:0"><p>One</p><template id="P:1"></template></div><div hidden id="S:1"><p>Two</p></div>',
    "One\n\nTwo\n\nEnd",
  ],
  [
    "icons in cells",
    '<table><tr><th>A<th>B<th>C<th>D<tr><td><svg role="img" aria-label="Yes"></svg><td><span><svg><title>No</title></svg></span><td><i title="Soon"></i><td>5 <svg aria-label="Help"></svg></table>',
    "| A | B | C | D |\n| --- | --- | --- | --- |\n| Yes | No | Soon | 5 |",
  ],
  [
    "frames",
    '<iframe src="/a.pdf" title="Report"></iframe><iframe src="about:blank"></iframe><iframe src="/t" width="0"></iframe>',
    "[Frame: Report](https://docs.example/a.pdf)",
  ],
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

describe("Readability runs on domino", () => {
  const prose = "<p>Tie the knot, dress it, and have a partner check it before you climb.</p>".repeat(20);
  const page = (post: string) => `<div class="sidebar"><a href="/x">Buy now</a></div><div class="post">${post}</div>`;

  test.for([
    ["elements that it replaces in a loop", `<font>a</font><font>b</font>${prose}`, "ab"],
    ["a relative link", `<p><a href="b.html#c">B</a></p>${prose}`, "[B](https://docs.example/guide/b.html#c)"],
  ])("an article with %s is found", async ([, post, text]) => {
    const markdown = await read(page(post));
    expect(markdown).toContain(text);
    expect(markdown).not.toContain("Buy now");
  });

  test("an article whose siblings it rearranges is found", async () => {
    const quote = "<blockquote><p>Tie the knot, dress it, and have a partner check it.</p></blockquote>";
    expect(await read(`<div class="sidebar">Buy now</div>${quote}<font>a</font>`)).toMatch(/^Tie the knot[^\n]*$/);
  });

  test("a page that it fails on is converted whole", async () => {
    expect(await read(page(`<font item="1">Note</font>${prose}`))).toMatch(/Buy now.*Note.*Tie the knot/s);
  });
});

test.for([
  [
    '<meta http-equiv="Refresh" content="0; URL=\'/v2/\'">',
    "This page redirects to [another](https://docs.example/v2/).",
  ],
  [
    '<meta http-equiv="refresh" content="0;b.html">',
    "This page redirects to [another](https://docs.example/guide/b.html).",
  ],
  ['<meta http-equiv="refresh" content="30">', ""],
  [
    '<frameset><frame name="list" src="/l"><frame name="text" src="/t"></frameset>',
    "[Frame: list](https://docs.example/l)\n\n[Frame: text](https://docs.example/t)",
  ],
])("a page that is only %s says where it leads", async ([html, markdown]) => {
  expect(await read(html)).toBe(markdown);
});

test("a drawing's title is not the page's", async () => {
  expect((await convertPage("<p>Text<svg><title>Tick</title></svg>")).title).toBeUndefined();
});

test.for(["div", "form"])("a thread in a %s keeps its replies", async (tag) => {
  const question = "<p>The knot slips, although I dress it, and have a partner check it.</p>".repeat(40);
  const replies =
    '<div class="comments"><div class="comment"><p>Leave a longer tail, and add a stopper.</p></div></div>';
  expect(await read(`<${tag}><article><h1>Q</h1>${question}</article>${replies}</${tag}>`)).toContain("longer tail");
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

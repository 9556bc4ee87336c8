import { describe, expect, it } from "vitest";
import { GRAMMARS } from "../../../lib/markdown/highlight.ts";
import * as limits from "../../../lib/markdown/limits.ts";
import { renderMarkdown } from "../../../lib/markdown/render.ts";

const html = async (source) => (await renderMarkdown(source)).html;
const hrefs = async (source) => [...(await html(source)).matchAll(/href="([^"]*)"/g)].map((match) => match[1]);
const fence = (language, code) => `\`\`\`${language}\n${code}\n\`\`\`\n`;
const highlighted = (output) => output.split("<pre").filter((block) => block.includes('class="hljs-')).length;

describe("links", () => {
  it.each(["https://example.com/a", "http://example.com", "mailto:a@example.com"])(
    "%s opens in a new tab",
    async (url) => {
      expect(await html(`[x](${url})`)).toContain(`<a href="${url}" target="_blank" rel="noreferrer noopener">x</a>`);
    },
  );

  it.each([
    "[x](src/a.ts)",
    "[x](/a)",
    "[x](//example.com)",
    "[x](http:a)",
    "[x](javascript:alert(1))",
    "[x](data:image/png;base64,AA)",
    "ftp://example.com",
    "README.md and main.py",
    '<a href="https:">x</a>',
  ])("%s gets no href", async (source) => {
    expect(await html(source)).not.toContain("<a ");
  });

  it("an image in the repository shows its path", async () => {
    expect((await renderMarkdown("![The flow](docs/a%20b.png)")).text).toBe("The flow (docs/a b.png)\n");
  });

  it("an image is a link, and plain text inside another link", async () => {
    expect(await hrefs("![x](https://a.example/i.png)")).toEqual(["https://a.example/i.png"]);
    expect(await hrefs("[![x](https://a.example/i.png)](https://b.example)")).toEqual(["https://b.example"]);
  });

  it("fragments lead to headings, whose ids are unique", async () => {
    const source =
      "# A `b`, c!\n## A b c\n## A b c 1\n### 缓存 设计\n[1](#a-b-c) [2](#a-b-c-1) [3](#a-b-c-1-1) [4](#缓存-设计)";
    const { outline } = await renderMarkdown(source);
    expect(outline.map(({ level, text }) => [level, text])).toEqual([
      [1, "A b, c!"],
      [2, "A b c"],
      [2, "A b c 1"],
      [3, "缓存 设计"],
    ]);
    expect(await hrefs(source)).toEqual(outline.map(({ id }) => `#${id}`));
  });
});

describe("blocks", () => {
  it("raw HTML shows as text", async () => {
    const source = '<script>alert("x")</script> a<b>b</b>';
    expect((await renderMarkdown(source)).text.trim()).toBe(source);
  });

  it("terminal escapes and bidirectional overrides are dropped", async () => {
    expect((await renderMarkdown("a\x1b[31mb\u202ec&#x202e;d")).text.trim()).toBe("abcd");
  });

  it("front matter is code, but a leading rule is a rule", async () => {
    expect(await html("---\r\ntitle: x\r\n---\r\n# A")).toMatch(/^<pre.*title.*<\/pre>\n<h1/s);
    expect(await html("---\n# A\n---\n")).toMatch(/^<hr><h1/);
  });

  it("a table scrolls, aligns by class and breaks lines outside code", async () => {
    const output = await html("|a|b|\n|:-:|-:|\n|x<br/>y|`<br>`|");
    expect(output).toContain('<div class="scroll" tabindex="0"><table>');
    expect(output).toContain('<td class="align-center">x<br>\ny</td>\n<td class="align-right"><code>&lt;br&gt;</code>');
  });

  it("a row with too many pipes loses no text", async () => {
    const output = await html("> |a|b|\n> |-|-|\n> | `string | null` | kept |\n> | one | two | three |");
    expect(output).toContain("<td><code>string | null</code></td>\n<td>kept</td>");
    expect(output).toContain("<td>one</td>\n<td>two | three</td>");
  });

  it("only a list item that opens with a mark is a task", async () => {
    const output = await html("- [ ] a\n- [x] **b**\n- \\[x] c\n- d [x] e\n\n[x] f");
    expect(output.match(/<li class="task"><input[^>]* disabled>/g).map((task) => task.includes("checked"))).toEqual([
      false,
      true,
    ]);
  });

  it("words of neighbouring blocks stay apart in the text", async () => {
    const { text } = await renderMarkdown("# a\nb\n- c\n  - d\n- e\n\n|f|g|\n|-|-|\n|h<br>i|j|");
    expect(text.trim().split(/\s+/)).toEqual([..."abcdefghij"]);
  });
});

describe("code", () => {
  it("every listed grammar loads and keeps the text", async () => {
    const code = `if (a < 1 && b) { return "x" + 'y'; } # <b>`;
    for (const [name] of GRAMMARS) expect((await renderMarkdown(fence(name, code))).text.trim()).toBe(code);
  });

  it.each([
    ["ts", 1],
    ["TS:src/a.ts", 1],
    ["", 0],
    ["../core", 0],
  ])("the language %j highlights %i blocks", async (language, blocks) => {
    expect(highlighted(await html(fence(language, "const a = 1;")))).toBe(blocks);
  });

  it("one document does not change how the next is highlighted", async () => {
    const page = fence("html", "<style>a { color: red }</style>");
    const before = await html(page);
    await html(fence("css", "a {}"));
    expect(await html(page)).toBe(before);
  });

  it.each([
    ["block", "f(1);\n".repeat(limits.MAX_HIGHLIGHT_BLOCK_CHARS)],
    ["line", "f(1);".repeat(limits.MAX_HIGHLIGHT_LINE_CHARS)],
    ["word", `const ${"a".repeat(limits.MAX_HIGHLIGHT_RUN_CHARS + 1)}`],
  ])("too long a %s is shown plainly", async (_, code) => {
    expect(highlighted(await html(fence("ts", code) + fence("ts", "f(1);")))).toBe(1);
  });

  it("highlighting stops at the document's budget", async () => {
    const code = "// seven\n".repeat(500);
    const fitting = Math.floor(limits.MAX_HIGHLIGHT_TOTAL_CHARS / (code.length + 1));
    expect(highlighted(await html(fence("ts", code).repeat(fitting + 2)))).toBe(fitting);
  });
});

it.each([
  ["lines", "a\n".repeat(limits.MAX_LINES)],
  ["nested quotes", `${">".repeat(limits.MAX_NESTING + 2)} deep`],
  ["nested emphasis", `${"*a ".repeat(100)}b${" a*".repeat(100)}`],
  ["padded cells", `${"|a".repeat(200)}\n${"|-".repeat(200)}\n${"a\n".repeat(320)}\n`.repeat(2)],
  ["repeated references", `[a]: https://example.com/${"b".repeat(10_000)}\n\n${"[a] ".repeat(1000)}`],
  ["interrupted quotes", "> # a\nb\n".repeat(2000)],
])("a document with too many %s is shown whole, as plain text", async (_, source) => {
  const { html, text } = await renderMarkdown(source);
  expect(html).toContain("too complex");
  expect(text.endsWith(source)).toBe(true);
});

it("an ordinary plan of 512 KiB is formatted", async () => {
  const section =
    "## Step\n\nWhat changes in `src/a.ts`, and why.\n\n- [ ] Write the failing test first\n  - and run it\n\n| file | change |\n|-|-|\n| a.ts | add the cache |\n\n";
  const sections = Math.floor((512 * 1024) / section.length);
  expect((await renderMarkdown(section.repeat(sections))).outline).toHaveLength(sections);
});

describe("alerts", () => {
  it.each(["> [!NOTE]\n> Mind this.", "> [!note]  \n> Mind this.", "> [!NOTE]\n>\n> Mind this."])(
    "%j has a title",
    async (source) => {
      const rendered = await renderMarkdown(source);
      expect(rendered.html).toContain('<blockquote class="alert note"><p><strong class="alert-title">Note</strong>');
      expect(rendered.text.trim()).toBe("Note\nMind this.");
    },
  );

  it.each(["[!NOTE]", "> [!OTHER]\n> x", "> \\[!NOTE]\n> x", "> [!NOTE] x", "> x\n>\n> [!NOTE]"])(
    "%j stays text",
    async (source) => {
      expect(await html(source)).toMatch(/\[![A-Z]+\]/);
    },
  );
});

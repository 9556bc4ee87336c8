import { readFileSync } from "node:fs";
import * as fc from "fast-check";
import { expect, it } from "vitest";
import { renderMarkdown } from "../../../lib/markdown/render.ts";
import { openPage, seriousViolations } from "../../support/browser.ts";

const BLANK = 'data:text/html,<!doctype html><html lang="en"><title>Plan</title><main></main>';
const EVERYDAY = readFileSync(new URL("everyday.md", import.meta.url), "utf8");

const ALLOWED = {
  ...Object.fromEntries(
    "p ul blockquote hr br em strong s table thead tbody tr summary kbd sub sup".split(" ").map((tag) => [tag, []]),
  ),
  ...Object.fromEntries("h1 h2 h3 h4 h5 h6".split(" ").map((tag) => [tag, ["id"]])),
  ...Object.fromEntries("li th td code figure".split(" ").map((tag) => [tag, ["class"]])),
  a: ["href", "target", "rel", "title", "id"],
  details: ["class", "open"],
  div: ["class", "tabindex", "id"],
  figcaption: ["data-reason"],
  img: ["src", "width", "height", "alt"],
  input: ["type", "aria-label", "checked", "disabled"],
  ol: ["start"],
  pre: ["tabindex"],
  span: ["class", "title", "tabindex", "data-tex"],
};

const atom = fc.constantFrom(
  ..."\0\r\n\t\f\x1b\x85\xa0\u2028\u202e\ufeff\uffff\ue000 <>&\"'`*_~[]()|\\#!-a中😀",
  ...[
    "\ud83d",
    "\ude00",
    "\r\n",
    "  \n",
    "**",
    "~~",
    "\x1b]8;;",
    "&amp;",
    "&amp;lt;",
    "&#13;",
    "&#0;",
    "&#x80;",
    "&#xd800;",
    "&#x27;",
    "&nbsp;",
    "&not",
  ],
  ...[
    "<br>",
    "</table>",
    "<!--",
    "<script>",
    "<img src=x onerror=a>",
    "https://a.example/%00%0d%22",
    "<https://a.example/%0d>",
    "[r]",
    ..."<kbd> </kbd> <sub> </sub> <sup> </sup> <details> </details> <summary> </summary> [^n] $ $$ \\( \\)".split(" "),
  ],
);
const words = fc.array(atom, { maxLength: 6 }).map((atoms) => atoms.join(""));
const target = fc.constantFrom("https://a.example/", "#", "src/", "javascript:", "mailto:a", "data:image/png;");
const inline = fc.oneof(
  words,
  fc
    .tuple(fc.constantFrom("", "!"), words, target, words, words)
    .map(([bang, a, url, b, c]) => `${bang}[${a}](<${url}${b}> '${c}')`),
);
const block = fc
  .tuple(inline, inline, inline)
  .chain(([a, b, c]) =>
    fc.constantFrom(
      `${a}*${b}*${c}`,
      `## ${a}${b}`,
      `<kbd>${a}*<sup>${b}</sup>[^n]</kbd>*${c}`,
      `$x^${a}$ $$\n${b}\n$$`,
      `[^n]: ${a}\n    - ${b}`,
      `<details open><summary>${a}</summary>${b}`,
      `- <details>\n  ${a}\n> </details>`,
      `${a}</details>`,
      `- [x] ${a}\n  3. ${b}\n     > ${c}`,
      `|${a}|b|\n|:-:|-:|\n|${b}|${c}|`,
      `    ${a}\n\n---`,
      `[r]: https://a.example '${a}'`,
      `---\nkey: ${a}\n---`,
      ...["", "ts", "html", "md", "math", "mermaid"].map((language) => `\`\`\`${language}\n\n${a}\n${b}\n\`\`\``),
      `\`\`\`mermaid\n---\ntitle: ${a}\n---\ngraph TD\nA["${b}"]-->B\nstyle A fill:${c}\n\`\`\``,
    ),
  );

it("the text is the page's textContent, only listed elements and attributes appear, and every image loads", async () => {
  const page = await openPage(BLANK);
  const seen = new Set();
  await fc.assert(
    fc.asyncProperty(
      fc.array(block, { maxLength: 6 }),
      fc.constantFrom("\n", "\n\n", "\r\n\r\n"),
      async (blocks, gap) => {
        const { html, text } = await renderMarkdown(blocks.join(gap));
        // As JSON, so that a lone surrogate would survive the trip in both directions.
        const found = await page.evaluate(async (json) => {
          const div = document.createElement("div");
          div.innerHTML = JSON.parse(json);
          await Promise.all([...div.querySelectorAll("img")].map((image) => image.decode()));
          return {
            count: div.querySelectorAll("*").length,
            text: JSON.stringify(div.textContent),
            elements: [...div.querySelectorAll("*")].map((element) => [element.localName, element.getAttributeNames()]),
            urls: [...div.querySelectorAll("[href],[src]")].map(
              (element) => element.getAttribute("href") ?? element.getAttribute("src"),
            ),
          };
        }, JSON.stringify(html));
        expect(JSON.parse(found.text)).toBe(text);
        // The browser had no element to add, drop or repeat.
        expect(found.count).toBe(html.match(/<\w/g)?.length ?? 0);
        for (const [tag, attributes] of found.elements) {
          seen.add(tag);
          expect(ALLOWED[tag], tag).toEqual(expect.arrayContaining(attributes));
          expect(ALLOWED).toHaveProperty(tag);
        }
        for (const url of found.urls)
          expect(url).toMatch(/^(?:https?:\/\/|mailto:|#h-|#footnote-|data:image\/svg\+xml;base64,)/);
      },
    ),
    { seed: 2, numRuns: 600 },
  );
  expect([...seen]).toEqual(
    expect.arrayContaining(["a", "td", "input", "img", "figcaption", "span", "ol", "br", "kbd", "sup", "summary"]),
  );
});

it("axe finds nothing serious", async () => {
  const page = await openPage(BLANK);
  const plan =
    "# Plan\n- [ ] a\n- [x] b\n\n[](https://a.example) ![](https://a.example/i.png)\n\n|a|b|\n|-|-|\n|1|2|\n\n```mermaid\npie\n```\n";
  const { html } = await renderMarkdown(plan + EVERYDAY);
  await page.locator("main").evaluate((main, inner) => {
    main.innerHTML = inner;
  }, html);
  expect(await seriousViolations(page)).toEqual([]);
});

it.each([
  ["light", "#ffffff"],
  ["dark", "#0d1117"],
])("a diagram's text can be read in the %s scheme, whatever colours it asks for", async (colorScheme, background) => {
  const fills = ["#ffe0b2", "navy", "#777", "#f00", "none"];
  const styled = fills.map((fill, index) => `A-->|label|N${index}\nstyle N${index} fill:${fill},color:#fff`);
  const source = `%%{init: {"theme": "forest"}}%%\ngraph TD\n${styled.join("\n")}\nstyle A color:#000\nsubgraph G\nA\nend\nstyle G fill:#eee`;
  const { html } = await renderMarkdown(`\`\`\`mermaid\n${source}\n\`\`\``);
  const page = await openPage(/src="([^"]*)"/.exec(html)[1], { colorScheme });
  const ratios = await page.evaluate((pageColour) => {
    const canvas = new OffscreenCanvas(1, 1).getContext("2d");
    const luminance = (element) => {
      const { fill, fillOpacity } = getComputedStyle(element);
      for (const [colour, alpha] of [
        [pageColour, 1],
        [fill, fillOpacity],
      ]) {
        Object.assign(canvas, { fillStyle: colour, globalAlpha: alpha }).fillRect(0, 0, 1, 1);
      }
      const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map(
        (value) => ((value / 255 + 0.055) / 1.055) ** 2.4,
      );
      return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    const shown = [...document.querySelectorAll("g>text")].filter((text) => text.getBoundingClientRect().width > 0);
    return shown.map((text) => {
      const pair = [luminance(text), luminance(text.previousElementSibling)];
      return Math.max(...pair) / Math.min(...pair);
    });
  }, background);
  expect(ratios).toHaveLength(fills.length * 2 + 2);
  expect(Math.min(...ratios)).toBeGreaterThanOrEqual(3);
});

import { readFileSync } from "node:fs";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { fixEdgeRoutes } from "../../../lib/markdown/diagram/routes.ts";
import { textOf } from "../../../lib/markdown/html.ts";
import * as limits from "../../../lib/markdown/limits.ts";
import { renderMarkdown } from "../../../lib/markdown/render.ts";

const fence = (source) => `\`\`\`mermaid\n${source}\n\`\`\`\n`;
const images = (html) =>
  [...html.matchAll(/base64,([^"]*)/g)].map((match) => Buffer.from(match[1], "base64").toString());

async function renderSvg(source) {
  const { html } = await renderMarkdown(fence(source));
  expect(html).not.toContain("<figcaption>");
  return images(html)[0];
}

const texts = (svg) => [...svg.matchAll(/<text.*?<\/text>/gs)].map(([text]) => textOf(text));

/** Each visible arrow as "from>to:label", by the words on its boxes. */
function arrows(svg) {
  const names = new Map(
    [...svg.matchAll(/data-id="([^"]*)" data-label="([^"]*)"/g)].map(([, id, label]) => [id, label]),
  );
  const drawn = svg.matchAll(
    /class="(edge|message|class-relationship|er-relationship)" data-\w+="([^"]*)" data-\w+="([^"]*)"([^>]*)/g,
  );
  return [...drawn]
    .map(([, kind, from, to, rest]) => ({ kind, from, to, label: /data-label="([^"]*)"/.exec(rest)?.[1] }))
    .filter(({ kind, label }) => kind !== "message" || label)
    .map(({ from, to, label }) => textOf(`${names.get(from)}&gt;${names.get(to)}${label ? `:${label}` : ""}`))
    .sort();
}

describe("everyday Mermaid is drawn with its arrows", () => {
  it.each([
    ["graph LR; A-->B; B-->C;", "A>B", "B>C"],
    ["flowchart\nA-.->B==>C---D---->E", "A>B", "B>C", "C>D", "D>E"],
    ["graph TD\nA--yes-->B-. no .->C== a-b ==>D", "A>B:yes", "B>C:no", "C>D:a-b"],
    ["graph TD\nA & B --> C & D", "A>C", "A>D", "B>C", "B>D"],
    ["graph TD\nus-east-->a.b --x C --o D <--> E ~~~ F", "us-east>a.b", "a.b>C", "C>D", "D>E"],
    ['graph TD\nA["f(x[0]); y"] -->|"a|b"| B("c<br/>#quot;d#quot;")', 'f(x[0]); y>c\n"d":a|b'],
    ["graph TD\nA-->B\nB[late]:::x %% why\nclassDef x fill:#f00;", "A>late"],
    ["graph TD\n用户-->服务[订单]", "用户>订单"],
    ["graph TD\nsubgraph 甲\nA\nend\nsubgraph 乙\nB\nend\n甲-->乙", "甲>乙"],
    ["graph TD\nendpoint-->style-->root-->class", "endpoint>style", "style>root", "root>class"],
    ["---\nconfig:\n  theme: dark\n---\n%%{init: {\n'a': 1}}%%\n%% c\ngraph TD\nA-->B", "A>B"],
    ["sequenceDiagram; A->>B: one; two; B-->>A: three;", "A>B:one; two", "B>A:three"],
    ["sequenceDiagram\nparser->>optimizer: a\nweb-api-->>my-xml: b", "parser>optimizer:a", "web-api>my-xml:b"],
    ["sequenceDiagram\nautonumber\nA->>+B: a\nB--)-A: b\nparticipant B as Late", "A>Late:1. a", "Late>A:2. b"],
    ["stateDiagram-v2\n[*]-->A\nA-->B: go\nB-->[*]", "● start>A", "A>B:go", "B>◉ end"],
    ["classDiagram\nA<|--B\nB..C\nRepo~T~ o-- Foo: a--b\nFoo-->order", "A>B", "B>C", "Repo<T>>Foo:a--b", "Foo>order"],
    ['erDiagram\nA }o--o{ B : has\nB||--||"C d" : "is a"', "A>B:has", "B>C d:is a"],
  ])("%j", async (source, ...expected) => {
    expect(arrows(await renderSvg(source))).toEqual(expected.sort());
  });

  it("the sample plan has no broken diagram, needs no network and comes out the same twice", async () => {
    const plan = readFileSync(new URL("everyday.md", import.meta.url), "utf8");
    const { html } = await renderMarkdown(plan);
    expect(images(html)).toHaveLength(plan.split("```mermaid").length - 1);
    expect(images(html).join("")).not.toMatch(/@import|https:/);
    expect((await renderMarkdown(plan)).html).toBe(html);
  });
});

it.each([
  ["sequenceDiagram\nNote over A: before any message\nA->>B: x", "before any message"],
  ["classDiagram\nclass A {\n+size: number\n}", "+ size: number"],
  ["classDiagram\nclass A {\n+get(key): List~T~\n}", "+ get(key): List<T>"],
  ['erDiagram\nA {\nint id PK "never reused"\n}', "id (never reused)"],
  ["stateDiagram\nA\nnote right of A\nheld\nend note", "held"],
  ["---\ntitle: Flow\n---\ngraph TD\nA", "Flow"],
])("%j shows %j", async (source, text) => {
  expect(texts(await renderSvg(source))).toContain(text);
});

it("any punctuation in a quoted label is drawn as written", async () => {
  const label = fc.string({ unit: fc.constantFrom(..."[](){}|<>*~&;:%/\\'$-=.,xé中"), minLength: 1, maxLength: 12 });
  await fc.assert(
    fc.asyncProperty(
      label.filter((text) => !/&\w+;|%%\{/.test(text)),
      async (text) => {
        const shown = texts(await renderSvg(`graph TD\nA["${text}"]-->|"${text}"|B`)).map((each) =>
          each.replaceAll("&#39;", "'"),
        );
        expect(shown.filter((each) => each === text)).toHaveLength(2);
      },
    ),
    { seed: 7, numRuns: 100 },
  );
});

it("a box mentioned before its subgraph is drawn inside it", async () => {
  const svg = await renderSvg("graph TD\nA-->B\nsubgraph G\nB\nend");
  const top = (label) => Number(new RegExp(`data-label="${label}".*\\n.* y="([^"]*)"`).exec(svg)[1]);
  expect(top("A")).toBeLessThan(top("G"));
  expect(top("G")).toBeLessThan(top("B"));
});

describe("routes", () => {
  const box = (kind, id, x, y) =>
    `<g class="${kind}" data-id="${id}">\n<rect x="${x}" y="${y}" width="40" height="40" />\n`;
  const ends = box("node", "a", 100, 100) + box("node", "b", 300, 100);
  const edge = (points) => `<polyline class="edge" data-from="a" data-to="b" points="${points}" />`;

  it("an edge drawn relative to a group is moved to its boxes", () => {
    expect(fixEdgeRoutes(ends + box("subgraph", "g", 80, 60) + edge("60,60 220,60"))[0]).toContain(
      "translate(80px,60px)",
    );
  });

  it("an edge that misses its box, or passes behind another, is refused", () => {
    expect(() => fixEdgeRoutes(ends + edge("140,120 300,120"))).not.toThrow();
    expect(() => fixEdgeRoutes(ends + edge("140,120 250,120"))).toThrow("wrong boxes");
    expect(() => fixEdgeRoutes(ends + box("node", "c", 200, 100) + edge("140,120 300,120"))).toThrow("wrong boxes");
  });
});

const names = (count, prefix) => Array.from({ length: count }, (_, index) => `${prefix}${index}`);

it.each([
  ["", "empty"],
  ["sequenceDiagram", "empty"],
  ["gantt\ntitle A", "“gantt” is not a supported kind"],
  ["graph TD\nA[ok -->", "A[ok -->"],
  ["graph TD\nA[ok --> B[no]", "A[ok --> B[no]"],
  ["graph TD\nA --> B\nB -->", "“B -->”"],
  ["graph TD\nA -> B", "A -> B"],
  ["graph TD\nA@{ shape: doc }", "A@{"],
  ["graph TD\nsubgraph G\nA", "“G” is never closed"],
  ["graph TD\nA\nend", "“end”"],
  ["sequenceDiagram\nA->>B: x\nutter nonsense", "utter nonsense"],
  ["sequenceDiagram\nloop\nA->>B: x", "never closed"],
  ["stateDiagram\nA --> B --> C", "A --> B --> C"],
  ["stateDiagram\nstate A {\nB\n--\nC\n}", "“--”"],
  ["classDiagram\nA <|--|> B", "A <|--|> B"],
  ["classDiagram\nclass A {\nA --> B\nclass B {\n}", "never closed"],
  ["erDiagram\nA ||--x B : y", "A ||--x B"],
  ["erDiagram\nA {\nid\n}", "“id”"],
  [`graph TD\n${"A\n".repeat(limits.MAX_DIAGRAM_CHARS)}`, "characters"],
  [`graph TD\nA[${"a".repeat(limits.MAX_DIAGRAM_LINE_CHARS)}]`, "in one line"],
  [`graph TD\n${names(20, "a").join("&")}-->${names(20, "b").join("&")}`, "boxes and arrows"],
  [`graph TD\n${names(limits.MAX_DIAGRAM_DEPTH + 1, "subgraph g").join("\n")}`, "levels"],
])("undrawable diagram %# shows its source and says why", async (source, reason) => {
  const { html, text } = await renderMarkdown(fence(source));
  expect(html).toMatch(/^<figure class="diagram broken"><figcaption>/);
  expect(text.split("\n")[0]).toContain(reason);
  expect(text).toContain(source);
});

it.each([
  ["number", "graph TD\nA", limits.MAX_DIAGRAMS],
  ["size", `graph TD\n${names(100, "a").join("\n")}`, Math.floor(limits.MAX_DIAGRAM_TOTAL_PARTS / 100)],
])("drawing stops at the document's limit on the %s of diagrams", async (_, source, fitting) => {
  const { html } = await renderMarkdown(fence(source).repeat(fitting + 1));
  expect(images(html)).toHaveLength(fitting);
  expect(html).toContain("too many diagrams");
});

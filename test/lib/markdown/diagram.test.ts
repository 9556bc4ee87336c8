import { readFileSync } from "node:fs";
import { afterEach, expect, it, vi } from "vitest";
import { DiagramCache } from "../../../lib/markdown/diagram/cache.ts";
import { MermaidProcess } from "../../../lib/markdown/diagram/isolate.ts";
import { diagramProblems } from "../../../lib/markdown/diagrams.ts";
import { textOf } from "../../../lib/markdown/html.ts";
import * as limits from "../../../lib/markdown/limits.ts";
import { renderMarkdown } from "../../../lib/markdown/render.ts";

const fence = (source) => `\`\`\`mermaid\n${source}\n\`\`\`\n`;
const images = (html) =>
  [...html.matchAll(/base64,([^"]*)/g)].map((match) => Buffer.from(match[1], "base64").toString());
const names = (count, prefix) => Array.from({ length: count }, (_, index) => `${prefix}${index}`);

afterEach(() => {
  vi.restoreAllMocks();
  vi.useRealTimers();
});

it.each([
  ["graph TD\nA[List<T>]@{ shape: doc }-->用户", "用户"],
  ["sequenceDiagram\nbox Team\nparticipant A\nend\nA->>B: hello", "hello"],
  ["stateDiagram-v2\n[*]-->A\nA-->B: go", "go"],
  ["classDiagram\nclass A {\n+get(key) List~T~\n}", "List<T>"],
  ["erDiagram\nA ||--o{ B : has", "has"],
  ["gantt\ndateFormat YYYY-MM-DD\nMigrate :2027-01-04, 2d", "Migrate"],
  ['pie\n"Timeout": 3\n"DNS": 1', "75%"],
  ["gitGraph\ncommit\nbranch outbox\ncommit", "outbox"],
  ["mindmap\n  root\n    Retries", "Retries"],
])("%j is drawn", async (source, label) => {
  const { html } = await renderMarkdown(fence(source));
  expect(html).toMatch(/^<figure class="diagram">.*<details><summary>Diagram source<\/summary>/);
  expect(textOf(images(html)[0])).toContain(label);
});

it("the sample plan has no broken diagram", async () => {
  const plan = readFileSync(new URL("everyday.md", import.meta.url), "utf8");
  expect(await diagramProblems(plan)).toEqual([]);
  expect(images((await renderMarkdown(plan)).html)).toHaveLength(plan.split("```mermaid").length - 1);
});

it("the image is described by the diagram's accessible title", async () => {
  const { html } = await renderMarkdown(fence('graph TD\naccTitle: A "b" & c\nA'));
  expect(html).toContain('alt="Diagram (flowchart): A &quot;b&quot; &amp; c. Its source follows."');
});

it("a diagram's pictures and style sheets are not taken in", async () => {
  const config = '%%{init: {"themeCSS": ".planted{fill:red}", "securityLevel": "loose", "imageLabels": true}}%%';
  const source = `${config}\ngraph TD\nA["<img src='a.png'>"]-->B@{ img: "http://127.0.0.1/b.png" }`;
  const [svg] = images((await renderMarkdown(fence(source))).html);
  expect(svg).not.toMatch(/planted|<img|<script|<foreignObject|href="http/);
});

it("a problem has its line in the whole document and Mermaid's message", async () => {
  const lines = [
    ...["---", "title: x", "---", "", "```mermaid", "graph TD", "A-->B", "```"],
    ...["- item", "  ```mermaid", "  ---", "  title: y", "  ---", "  graph TD", "  A[oops -->", "  ```"],
    ...["```mermaid", "gantt", "dateFormat YYYY-MM-DD", "a :a1, someday, 3d", "```", "```Mermaid", "flowchat", "```"],
  ];
  const problems = await diagramProblems(lines.join("\r\n"));
  expect(problems.map(({ line, message }) => [lines[line - 1], message])).toEqual([
    ["  A[oops -->", expect.stringMatching(/^Unclosed node label/)],
    ["a :a1, someday, 3d", expect.stringMatching(/^Invalid date/)],
    ["flowchat", expect.stringMatching(/^No diagram type/)],
  ]);
  expect((await renderMarkdown(lines.join("\n"))).html).toContain("not drawn. Line 5: Unclosed node label");
});

it("Mermaid is not asked without a diagram, and only once for each", async () => {
  const draw = vi.spyOn(MermaidProcess.prototype, "draw");
  await diagramProblems("# No mermaid here\n````md\n```mermaid\nx\n```\n````");
  expect(draw).not.toHaveBeenCalled();
  const plan = fence("graph TD\nonce");
  await Promise.all([diagramProblems(plan), renderMarkdown(plan)]);
  await renderMarkdown(`A revision\n${plan}`);
  expect(draw).toHaveBeenCalledOnce();
});

it("a diagram that runs out of time is no problem of syntax, has the same text, and gets another try", async () => {
  const source = "graph TD\nslow-->one";
  // No process has loaded the flowchart's code and drawn it after a millisecond.
  const late = await new MermaidProcess(1).draw(source);
  expect(late).toEqual({ kind: "skipped", message: "It took too long." });
  vi.useFakeTimers({ toFake: ["setTimeout"] });
  vi.spyOn(MermaidProcess.prototype, "draw").mockResolvedValueOnce(late);
  expect(await diagramProblems(fence(source))).toEqual([]);
  const undrawn = await renderMarkdown(fence(source));
  expect(undrawn.html).toMatch(/It took too long.*<details open>/);
  vi.runAllTimers();
  vi.useRealTimers();
  const drawn = await renderMarkdown(fence(source));
  expect([images(drawn.html).length, drawn.text]).toEqual([1, undrawn.text]);
});

it.each([
  [`graph TD\n${"A\n".repeat(limits.MAX_DIAGRAM_CHARS / 2)}`, "too long"],
  [`graph TD\n${names(20, "a").join(" & ")}-->${names(20, "b").join(" & ")}`, String(limits.MAX_DIAGRAM_PARTS)],
])("oversized diagram %# shows its source and says why", async (source, reason) => {
  const { html, text } = await renderMarkdown(fence(source));
  expect(/data-reason="([^"]*)/.exec(html)[1]).toContain(reason);
  expect(text).toContain(source);
  expect(await diagramProblems(fence(source))).toEqual([]);
});

it("drawing stops at the document's limit", async () => {
  const { html } = await renderMarkdown(fence("graph TD\nA").repeat(limits.MAX_DIAGRAMS + 1));
  expect(images(html)).toHaveLength(limits.MAX_DIAGRAMS);
  expect(html).toContain("too many diagrams");
});

it("a full cache drops what was used longest ago", async () => {
  const cache = new DiagramCache();
  const large = Promise.resolve({ kind: "drawn", svg: "x".repeat(3 * 1024 * 1024) });
  await cache.add("a", large);
  await cache.add("b", large);
  await cache.get("a");
  await cache.add("c", large);
  expect(["a", "b", "c"].filter((source) => cache.get(source))).toEqual(["a", "c"]);
});

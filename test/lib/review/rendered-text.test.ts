import * as fc from "fast-check";
import { expect, test } from "vitest";
import { renderMarkdown } from "../../../lib/markdown/render.ts";
import { RenderedText } from "../../../lib/review/text/rendered-text.ts";

/** Renders Markdown in which «» marks a passage, and finds that in the text. */
async function rendered(marked) {
  const withMarks = (await renderMarkdown(marked)).text;
  const span = marked.includes("«") ? { start: withMarks.indexOf("«"), end: withMarks.indexOf("»") - 1 } : undefined;
  return { span, text: new RenderedText(await renderMarkdown(marked.replace(/[«»]/g, ""))) };
}

/** Where `after` has no mark, the thread must be outdated. */
async function expectFollowed(before, after) {
  const [old, fresh] = [await rendered(before), await rendered(after)];
  expect(old.text.follow(old.span, fresh.text), `${before}\n→\n${after}`).toEqual(fresh.span);
}

const table = (...rows) => `| Risk | Level | Owner |\n|---|---|---|\n${rows.map((row) => `| ${row} |`).join("\n")}\n`;
const phases = (...lists) =>
  lists.map((items, at) => `## Phase ${at + 1}\n\n${items.map((item) => `- ${item}\n`).join("")}`).join("\n");
const numbered = (...rows) =>
  `| # | Risk | Level |\n|---|---|---|\n${rows.map((row, at) => `| ${at + 1} | ${row} |`).join("\n")}\n`;

test.each([
  [
    "its cell changes and a twin remains",
    table("Stale | «Low» | Ops", "Memory | Low | Ops"),
    table("Stale | High | Ops", "Memory | Low | Ops"),
  ],
  [
    "two rows swap their values",
    table("Stale | «Low» | Ops", "Memory | High | Ops"),
    table("Stale | High | Ops", "Memory | Low | Ops"),
  ],
  [
    "its row goes and another comes",
    table("Stale | «Low» | Ops", "Memory | High | Ops"),
    table("Queue | Low | Ops", "Memory | High | Ops"),
  ],
  ["its value moves to another column", table("Stale | «Low» | Ops"), table("Stale | High | Low")],
  [
    "a long cell moves to another row",
    table("A | «needs a careful migration» | x", "B | none | y"),
    table("A | none | x", "B | needs a careful migration | y"),
  ],
  ["another row takes its number", numbered("Stale | «Low»"), numbered("Queue | Low", "Stale | High")],
  [
    "its bullet changes and another phase has one like it",
    "## One\n\n- Build\n- «Add tests»\n\n## Two\n\n- Ship\n",
    "## One\n\n- Build\n- Test it\n\n## Two\n\n- Ship\n- Add tests\n",
  ],
  [
    "its long bullet goes and its twin remains",
    "## One\n\n- Build\n- «Run the whole test suite»\n\n## Two\n\n- Ship\n- Run the whole test suite\n",
    "## One\n\n- Make\n\n## Two\n\n- Ship\n- Build\n- Run the whole test suite\n",
  ],
  [
    "its nested bullet changes and another item has one like it",
    "- API\n  - «Add tests»\n- UI\n  - Draw\n",
    "- API\n  - Fuzz\n- UI\n  - Add tests\n",
  ],
  [
    "its bullet changes under one bold line and stands under another",
    "**API**\n\n- «Add tests»\n\n**UI**\n\n- Draw\n",
    "**API**\n\n- Fuzz\n\n**UI**\n\n- Add tests\n",
  ],
  [
    "a like table has its value",
    `In the EU:\n\n${table("SQS | «Low» | x")}\nIn the US:\n\n${table("SQS | High | x")}`,
    `In the EU:\n\n${table("SQS | Mid | x")}\nIn the US:\n\n${table("SQS | Low | x")}`,
  ],
  [
    "its row goes and a new one has its long cell",
    table("SQS | «Needs a new cluster» | x", "B | b | y"),
    table("B | b | y", "Kafka | Needs a new cluster | x"),
  ],
  [
    "its long bullet goes to another section",
    "## API\n\n- A\n- «Add integration tests»\n\n## Worker\n\n- B\n",
    "## API\n\n- A\n\n## Worker\n\n- B\n- Add integration tests\n",
  ],
  [
    "its line of code changes and one under another key reads so",
    "```\napi:\n  «retries: 3»\nworker:\n  retries: 5\n```\n",
    "```\napi:\n  retries: 8\nworker:\n  retries: 3\n```\n",
  ],
  [
    "its phase goes and the next takes its number",
    phases(["Write route", "«Add tests»"], ["Write page", "Add tests"]),
    phases(["Write page", "Add tests"]),
  ],
  [
    "another section with its bullet takes the place of its own",
    "## API\n\n- Write route\n- «Add tests»\n\n## End\n\nThat is all of it.\n",
    "## Billing\n\n- Charge cards\n- Add tests\n\n## End\n\nThat is all of it.\n",
  ],
])("a thread is outdated when %s", (_when, before, after) => expectFollowed(before, after));

test.each([
  [
    "rows are sorted anew",
    table("Stale | «Low» | Ops", "Memory | Low | Ops"),
    table("Memory | Low | Ops", "Stale | «Low» | Ops"),
  ],
  [
    "a neighbouring cell changes",
    table("Stale | «Low» | Ops", "Memory | Low | Ops"),
    table("Stale | «Low» | Dev", "Memory | Low | Ops"),
  ],
  ["the rows are numbered anew", numbered("Stale | «Low»"), numbered("Queue | Low", "Stale | «Low»")],
  [
    "its heading is reworded",
    "## Plan\n\nKeep the «cache» small and warm.\n",
    "## The approach\n\nKeep the «cache» small and warm.\n",
  ],
  [
    "a heading comes above its paragraph",
    "## Plan\n\nIntro.\n\nKeep the «cache» small and warm.\n",
    "## Plan\n\nIntro.\n\n## Size\n\nKeep the «cache» small and warm.\n",
  ],
  [
    "its phase moves past one with the same bullet",
    "## A\n\n- «Add tests»\n\n## B\n\n- Add tests\n",
    "## B\n\n- Add tests\n\n## A\n\n- New\n- «Add tests»\n",
  ],
  ["its list becomes loose", "- One\n- «Two»\n  - Inner\n", "- One\n\n- «Two»\n\n  - Inner\n"],
  [
    "its row's name grows",
    table("SQS | «Low» | Operations", "Memory | High | Ops"),
    table("SQS (FIFO) | «Low» | Operations", "Memory | High | Ops"),
  ],
  [
    "a second row of its name comes",
    table("SQS | «Low» | Operations"),
    table("SQS | «Low» | Operations", "SQS | High | Dev"),
  ],
  ["its code is indented anew", "```\nstart()\n«run(all)»\n```\n", "```\nstart()\nif ready:\n  «run(all)»\n```\n"],
  [
    "a new phase takes its number",
    phases(["Write route", "«Add tests»"], ["Write page", "Add tests"]),
    phases(["Migrate", "Add tests"], ["Write route", "«Add tests»"], ["Write page", "Add tests"]),
  ],
  [
    "two phases swap",
    phases(["Write route", "«Add tests»"], ["Write page", "Add tests"]),
    phases(["Write page", "Add tests"], ["Write route", "«Add tests»"]),
  ],
  [
    "the other bullets of its list are reworded",
    phases(["Write route", "«Add tests»"]),
    phases(["Write the route", "«Add tests»"]),
  ],
])("a thread stays on its text when %s", (_when, before, after) => expectFollowed(before, after));

test("whatever happens to a table, a thread on a cell is on that row's cell or outdated", () => {
  const level = fc.constantFrom("Low", "High");
  const rows = fc.uniqueArray(fc.tuple(fc.constantFrom("Stale", "Memory", "Queue", "Disk", "Cost"), level, level), {
    selector: ([name]) => name,
    minLength: 1,
  });
  return fc.assert(
    fc.asyncProperty(rows, rows, fc.nat(), (before, after, pick) => {
      const [name, value] = before[pick % before.length];
      const marked = (all) =>
        table(
          ...all.map(([one, own, other]) => `${one} | ${one === name && own === value ? `«${own}»` : own} | ${other}`),
        );
      return expectFollowed(marked(before), marked(after));
    }),
    { seed: 20261231, numRuns: 300 },
  );
});

test("a quote over a diagram leaves out its folded source, and one inside that source keeps it", async () => {
  const { text } = await rendered("Before.\n\n```mermaid\nflowchart LR\n  left --> right\n```\n\nAfter.\n");
  const whole = text.passages.text;
  expect(text.quote({ start: 0, end: whole.length }).replace(/\s+/g, " ")).toBe("Before. [diagram] After. ");
  expect(text.quote(text.passages.find("left --> right"))).toBe("left --> right");
});

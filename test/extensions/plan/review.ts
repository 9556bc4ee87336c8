import type { Page } from "playwright-core";
import { client, isClosed } from "../../support/client.ts";
import { call, textOf } from "../../support/model.ts";
import { startPi } from "../../support/pi.ts";

export { client, isClosed };

export const PLAN = `# Add a cache

## Goal

Repeated lookups should not reach the database.

## Approach

Keep the last 100 results in memory for **five minutes**.

Entries are dropped when a user is saved.

| Option | Cost |
|---|---|
| In memory | low |
| Redis | high |

\`\`\`ts
const cache = new Map<string, User>();
\`\`\`

## Steps

1. Write \`cache.ts\`
2. Use it in the lookup
3. Add tests

## Verify

- [ ] The tests pass
`;

/** Apart from the usual plan, because a Pi's first diagram takes as long as its start. */
export const DRAWN_PLAN = PLAN.replace(
  "## Steps",
  "```mermaid\nflowchart LR\n  lookup --> cache --> database\n```\n\n$&",
);

export const write = (content = PLAN) => call("plan", { action: "write", content });
export const submit = () => call("plan", { action: "submit" });

/** Everything in a model request's conversation, as one text. */
export const conversation = (request) => request.body.messages.map(({ content }) => textOf(content)).join("\n");

/** A real Pi whose agent has submitted `plan`. */
export async function startReview({ plan = PLAN, ...options } = {}) {
  const pi = await startPi(options);
  const turn = await pi.nextTurn([write(plan), submit()], () => pi.prompt("/plan add a cache"));
  const file = turn.results[0].text.match(/Saved (.*\.md)\./)[1];
  return { pi, file, turn, owner: client(await pi.url(/\/plan\//)) };
}

/** Drags the mouse over the plan, from the start of `from` to the end of `to`. */
export async function select(page: Page, from: string, to = from) {
  const [start, end] = await page.evaluate(
    (texts) => {
      const boxOf = (text) => {
        const walker = document.createTreeWalker(document.querySelector(".prose"), NodeFilter.SHOW_TEXT);
        while (walker.nextNode() && !walker.currentNode.data.includes(text));
        const range = new Range();
        range.setStart(walker.currentNode, walker.currentNode.data.indexOf(text));
        range.setEnd(walker.currentNode, range.startOffset + text.length);
        if (text === texts[0]) walker.currentNode.parentElement.scrollIntoView({ block: "center" });
        return [...range.getClientRects()].map((box) => box.toJSON());
      };
      getSelection().removeAllRanges();
      return [boxOf(texts[0])[0], boxOf(texts[1]).at(-1)];
    },
    [from, to],
  );
  await page.mouse.move(start.left + 1, start.top + start.height / 2);
  await page.mouse.down();
  await page.mouse.move(end.right - 1, end.top + end.height / 2, { steps: 3 });
  await page.mouse.up();
}

/** The texts that carry one kind of mark in the plan. */
export function marked(page: Page, kind: string) {
  return page.evaluate(
    (name) =>
      [...(CSS.highlights.get(name) ?? [])].map((mark) => {
        const range = new Range();
        range.setStart(mark.startContainer, mark.startOffset);
        range.setEnd(mark.endContainer, mark.endOffset);
        return range.toString();
      }),
    kind,
  );
}

export const button = (scope, name) => scope.getByRole("button", { name, exact: true });

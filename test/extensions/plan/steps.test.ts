import { expect, test } from "vitest";
import { stepsOf, titleOf } from "../../../extensions/plan/steps.ts";

test.each([
  ["a numbered list with details", "# T\n## Goal\n1. no\n## Steps\n1. **One**\n   - detail\n2. `Two`\n## Risks\n1. no"],
  ["bullets", "# T\n## Implementation steps\n- One\n- Two"],
  ["a task list", "# T\nText\n\n- [ ] One\n- [x] Two"],
  ["step headings", "# T\n## Step 1: One\n1. detail\n## Step 2 — Two\ntext"],
  ["numbered headings under Steps", "# T\n## Steps\n### 1. One\n1. detail\n### 2. Two"],
  ["lists in named groups", "# T\n## Steps\n### Server\n1. One\n### Client\n2. Two"],
  ["a list beside steps to reproduce", "# T\n## Steps to reproduce\n1. no\n## Steps\n1. One\n2. Two"],
  ["a title that has the word", "# Steps\n## Risks\n- no\n## Tasks\n- One\n- Two"],
  ["a Chinese heading", "# 计划\n## 风险\n1. no\n## 步骤\n1. One\n2. Two"],
  ["a bare list, with another in a code block", "```\n1. no\n```\n\n1) One\n2) Two"],
])("steps are found in %s", (_form, markdown) => expect(stepsOf(markdown)).toEqual(["One", "Two"]));

test("prose has no steps", () => expect(stepsOf("# T\nJust do it.")).toEqual([]));

test.each([
  ["# Add a `cache`\n## Goal", "Add a cache"],
  ["---\nstatus: draft\n---\nAdd a cache\n===", "Add a cache"],
  ["\nAdd a cache\nwith no heading", "Add a cache"],
])("the title of %j is %j", (markdown, title) => expect(titleOf(markdown)).toBe(title));

import { visibleWidth } from "@earendil-works/pi-tui";
import { expect, test } from "vitest";
import { EXTENSIONS } from "../../../extensions/list.ts";
import { Notices } from "../../../lib/terminal/notices.ts";

test("the status line keeps one order, and fits 80 columns", () => {
  const all = {
    wechat: "wechat: retrying",
    board: "card 1234",
    worktree: `worktree ${"缓".repeat(28)}`,
    guard: "guard: readonly",
    plan: "plan mode (in review)",
  };
  let line: string;
  const session = { onMove() {}, localCtx: { ui: { setStatus: (_key, text) => (line = text) } } };
  const notices = new Notices(session, {}, { extensions: EXTENSIONS });
  for (const [key, text] of Object.entries(all)) notices.setStatus(key, text);
  expect([visibleWidth(line) <= 78, line]).toEqual([
    true,
    expect.stringMatching(/^plan mode .* · guard: .* · worktree 缓+… · card 1234 · wechat/),
  ]);
});

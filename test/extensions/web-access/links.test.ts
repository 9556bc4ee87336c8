import { expect, test } from "vitest";
import { linksIn, linksTyped } from "../../../extensions/web-access/links.ts";

test.each([
  ["see https://a.test/x.", "https://a.test/x"],
  ["(<https://a.test/x?y=1>),", "https://a.test/x?y=1"],
  ["[docs](https://a.test/x)", "https://a.test/x"],
  ["https://a.test/Knot_(rope)", "https://a.test/Knot_(rope)"],
  ["`HTTPS://A.test/X#top`", "https://a.test/X"],
  ["请看https://a.test/绳。谢谢", "https://a.test/%E7%BB%B3"],
  ["read “a.test/x”", "https://a.test/x"],
])("a person who types %j gave %s", (words, link) => {
  expect(linksTyped(words)).toContain(link);
});

test.each([
  ["[a](https://a.test/Knot_\\(rope\\))", "https://a.test/Knot_(rope)"],
  ["| [a](<../b c.md>) |", "https://base.test/b%20c.md"],
  ["![a](/i.png)", "https://base.test/i.png"],
  ['{"next":"https://a.test/p?page=2&n=5","n":1}', "https://a.test/p?page=2&n=5"],
  ['{"url": "https://a.test/p"}', "https://a.test/p"],
  ["<loc>https://a.test/p</loc>", "https://a.test/p"],
  ["```\ncurl https://a.test/x\n```", "https://a.test/x"],
])("a page that holds %j gave %s", (text, link) => {
  expect(linksIn(text, new URL("https://base.test/dir/page"))).toContain(link);
});

import { renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkout } from "../../../scripts/paths.js";
import { opened } from "../../lib/review/subjects.ts";
import { isClosed } from "../../support/client.ts";
import { call } from "../../support/model.ts";
import { startPi } from "../../support/pi.ts";
import { until } from "../../support/wait.ts";

const lastSaid = ({ requests }) => requests[0].userMessages.at(-1);

test("a file's review follows its edits, never a symlink put in its place, and ends its links when it is finished", async () => {
  const pi = await startPi();
  const file = join(pi.cwd, "my notes.md");
  writeFileSync(file, "# Notes\n\nKeep this sentence as it is.\n\nDrop this one.\n");
  const owner = await opened(pi, '/review @"my notes.md"', "review");
  const link = await owner.link();
  for (const quote of ["Keep this sentence", "Drop this one"])
    await link.post("comments", { quote, text: "x", name: "A" });
  writeFileSync(`${file}~`, "# Notes\n\nNew.\n\nKeep this sentence as it is.\n");
  renameSync(`${file}~`, file);
  const state = await until(async () => [await link.state()].find(({ revision }) => revision === 2));
  expect(state).toMatchObject({ title: "my notes.md", comments: [{ outdated: false }, { outdated: true }] });
  expect(JSON.stringify(state)).not.toContain(pi.home);

  writeFileSync(join(pi.home, "private"), "the secret");
  rmSync(file);
  symlinkSync(join(pi.home, "private"), file);
  expect(await until(async () => [await link.state()].find(({ warning }) => warning))).toMatchObject({ revision: 2 });
  rmSync(file);
  writeFileSync(file, "# Notes\n\nDrop this one.\n");
  await expect.poll(link.state).toMatchObject({ revision: 3, comments: [{ outdated: true }, { outdated: false }] });
  expect(
    (await link.get("diff?from=2&to=3")).rows.flatMap(({ parts }) => parts.map(({ text }) => text)).join(),
  ).not.toContain("secret");

  await owner.post("finish");
  await isClosed(link.url);
  expect(await (await opened(pi, "/review", "review")).state()).toMatchObject({ revision: 3, comments: [{}, {}] });
});

test("files as people save them read the same, text stays text, and what cannot be reviewed is refused by name", async () => {
  const pi = await startPi({ packages: [], args: ["-e", join(checkout, "extensions/review/index.ts")] });
  const review = (name, content) => {
    writeFileSync(join(pi.cwd, name), content);
    return opened(pi, `/review ${name}`, "review");
  };
  const text = "# Café\n\nOne\ntwo\n";
  const { html } = await (await review("a.md", text)).state();
  const saved = [`\ufeff${text}`, text.replaceAll("\n", "\r\n"), Buffer.from(`\ufeff${text}`, "utf16le")];
  for (const [at, content] of saved.entries())
    expect((await (await review(`${at}.MD`, content)).state()).html).toBe(html);
  expect((await (await review("latin.md", Buffer.from(text, "latin1"))).state()).warning).toContain("encoding");
  expect((await (await review("t.csv", "a,b\n1,2\n3,4\n")).state()).html).toContain("<td>3</td>");

  const plain = await review("log.txt", "# not a heading\n```\n<b>*bold*</b>\n");
  expect((await plain.state()).html).toContain("# not a heading\n```\n&lt;b&gt;*bold*");
  await plain.post("comments", { quote: "*bold*", text: "Why?" });
  const said = lastSaid(await pi.nextTurn([], () => plain.post("request-changes")));
  expect(said).toContain("On line 3:\n> *bold*");
  expect(said).not.toContain("plan reply");

  for (const [name, content] of Object.entries({ empty: "", binary: "\0\x01", long: "x ".repeat(300_000) })) {
    writeFileSync(join(pi.cwd, name), content);
  }
  for (const [name, why] of Object.entries({
    empty: "empty",
    binary: "NUL",
    long: "too long",
    absent: "no such file",
    ".": "folder",
  })) {
    expect(await pi.say(`/review ${name}`)).toContain(why);
  }
});

test("/review last opens the last answer, which stays in review when the agent says more", async () => {
  const pi = await startPi();
  expect(await pi.say("/review last")).toContain("has not answered");
  expect(await pi.say("/review")).toContain("Nothing has been reviewed");
  await pi.prompt("explain", [call("bash", { command: "true" }), "## Why it fails\n\nThe **lock** is taken twice."]);
  const owner = await opened(pi, "/review last", "review");
  await owner.post("comments", { quote: "taken twice", text: "Where?" });
  expect(lastSaid(await pi.nextTurn(["Later words"], () => owner.post("request-changes")))).toMatch(
    /your earlier answer that begins "Why it fails".*> taken twice/s,
  );
  expect((await opened(pi, "/review", "review")).url).toBe(owner.url);
  expect(await (await opened(pi, "/review last", "review")).state()).toMatchObject({
    markdown: "Later words",
    comments: [],
  });
});

test("a link shows nothing that was taken out of the file before it was made", async () => {
  const pi = await startPi();
  writeFileSync(join(pi.cwd, "notes.md"), "# Notes\n\nPrivate words.\n");
  const owner = await opened(pi, "/review notes.md", "review");
  const { id } = await owner.post("comments", {
    kind: "replace",
    quote: "Private words",
    replacement: "Private terms",
  });
  const save = async (text, number) => {
    writeFileSync(join(pi.cwd, "notes.md"), text);
    await until(async () => (await owner.state()).revision === number);
  };
  writeFileSync(join(pi.cwd, "notes.md"), "# Notes\n");
  const link = await owner.link();
  const stream = await link.stream();
  await save("# Notes\n\nMore.\n", 3);
  await link.post("comments", { parent: id, text: "What was it?", name: "A" });
  expect((await link.state()).earlier).toEqual([2]);
  expect(JSON.stringify(await link.state()) + stream.text).not.toContain("Private");
  const statuses = await Promise.all([
    link.get("diff?from=1&to=3"),
    link.get("diff?from=2&to=3"),
    owner.get("diff?from=1&to=3"),
  ]);
  expect(statuses.map(({ status }) => status)).toEqual([403, 200, 200]);
});

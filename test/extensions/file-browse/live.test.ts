import { renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { beforeAll, expect, test } from "vitest";
import { openPage, seriousViolations } from "../../support/browser.ts";
import { makeRepo, put, startIn } from "../worktree/support.ts";

const svg = (width: number, height = 9) =>
  `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}"></svg>`;
const numbered = (count: number, line: (at: number) => string) =>
  Array.from({ length: count }, (_, at) => line(at + 1)).join("\n");
const FILLER = numbered(60, (at) => `Paragraph ${at}.\n`);
const PHONE = { width: 390, height: 700 };

let pi: Awaited<ReturnType<typeof startIn>>;
let url: string;
beforeAll(async () => {
  const repo = makeRepo({
    ".gitignore": "dist/\n*.log\n",
    "README.md": "[Set up](docs/guide.md#set-up) [Über](docs/guide.md#über-uns)\n",
    "docs/guide.md": `[Down](#set-up) ![Tall](tall.svg)\n\n${FILLER}\n## Set up\n\n${FILLER}\n## Über uns\n\n${FILLER}`,
    "docs/tall.svg": svg(100, 900),
    "art.md": "![Logo](<art/a logo.svg>) ![Built](dist/img/built.svg) ![Later](later/new.svg)\n",
    "art/a logo.svg": svg(1),
    "src/long.txt": numbered(600, (at) => `row ${at} ${"wrapped ".repeat(at % 3 ? 1 : 40)}`),
    "src/short.txt": "first\n",
    ...Object.fromEntries(Array.from({ length: 60 }, (_, at) => [`many/file${at}.txt`, "hay\n"])),
  });
  put(repo.cwd, { "dist/img/built.svg": svg(1), "dist/out.txt": "first", "run.log": "first" });
  symlinkSync("src", join(repo.cwd, "near"));
  symlinkSync("src/short.txt", join(repo.cwd, "alias.txt"));
  pi = await startIn(repo);
  await pi.prompt("/browse");
  url = await pi.url(/\/files\//);
});

const eventually = (read: () => unknown) => expect.poll(read, { timeout: 20_000 });
const shows = (page: Page, text: string) => page.locator("main").getByText(text, { exact: true }).waitFor();

test("search results, quick open and a document's images follow edits", async () => {
  const page = await openPage(`${url}#/?q=needle`);
  await page.getByText("No file has").waitFor();
  put(pi.cwd, { "found.txt": "needle\n" });
  await shows(page, "1 line in 1 file");
  put(pi.cwd, { "found.txt": "needle\nneedle\n" });
  await shows(page, "2 lines in 1 file");
  await page.keyboard.press("t");
  await page.getByRole("combobox").fill("renamed");
  await page.getByText("No file matches.").waitFor();
  renameSync(join(pi.cwd, "found.txt"), join(pi.cwd, "renamed.txt"));
  await page.getByRole("option", { name: "renamed.txt" }).waitFor();
  await page.keyboard.press("Escape");

  await page.goto(`${url}#/art.md`);
  const widths = () => page.locator("main img").evaluateAll((all) => all.map((image) => image.naturalWidth));
  await eventually(widths).toEqual([1, 1, 0]);
  for (const width of [2, 3]) {
    put(pi.cwd, { "art/a logo.svg": svg(width), "dist/img/built.svg": svg(width), "later/new.svg": svg(width) });
    await eventually(widths).toEqual([width, width, width]);
  }
});

test("what is ignored or behind a symlink follows edits, also when a build remakes its folder", async () => {
  const page = await openPage(url);
  const cases = [
    ["run.log", "run.log"],
    ["near/short.txt", "src/short.txt"],
    ["alias.txt", "src/short.txt"],
    ["dist/out.txt", "dist/out.txt"],
  ];
  for (const [shown, written] of cases) {
    await page.goto(`${url}#/${shown}`);
    for (const text of [`${shown} once`, `${shown} twice`]) {
      put(pi.cwd, { [written]: text });
      await shows(page, text);
    }
  }
  rmSync(join(pi.cwd, "dist"), { recursive: true });
  await shows(page, "There is no such file or folder.");
  put(pi.cwd, { "dist/out.txt": "rebuilt" });
  await shows(page, "rebuilt");
  put(pi.cwd, { "dist/more.txt": "" });
  await page.getByRole("link", { name: "more.txt" }).waitFor();
});

test("a link to a heading opens there: from a document, from the command, and after a reload", async () => {
  const page = await openPage(url);
  const isAt = async (name: string) => {
    await eventually(() => page.getByAltText("Tall").evaluate((image) => image.naturalHeight)).toBe(900);
    // Just below the bar, which stays at the top.
    const gap = async () => {
      const [bar, heading] = [
        await page.locator(".bar").boundingBox(),
        await page.getByRole("heading", { name }).boundingBox(),
      ];
      const pixels = heading.y - bar.y - bar.height;
      return pixels >= 0 && pixels < 100 ? "at the top" : pixels;
    };
    await eventually(gap).toBe("at the top");
  };
  await page.getByRole("link", { name: "Über" }).click();
  await isAt("Über uns");
  await page.reload();
  await isAt("Über uns");
  await pi.prompt("/browse docs/guide.md#set-up");
  await isAt("Set up");
  await page.getByRole("link", { name: "Down" }).click();
  await isAt("Set up");
  await page.getByText("Paragraph 1.").first().scrollIntoViewIfNeeded();
  await pi.prompt("/browse docs/guide.md#set-up");
  await isAt("Set up");
  await page.goto(`${url}#/docs/guide.md#Über-uns`);
  await isAt("Über uns");
  expect([await seriousViolations(page), page.problems]).toEqual([[], []]);
});

test.for([undefined, PHONE])(
  "Back, Forward and a reload return to the position and the query (%o)",
  async (viewport) => {
    const page = await openPage(url, viewport && { viewport });
    const field = page.getByLabel("Search the text");
    const topOf = async (text: string) =>
      Math.round((await page.locator("main").getByText(text).last().boundingBox())?.y ?? Number.NaN);
    /** Scrolls to the text, and returns a check that it is in that place again. */
    const scrollTo = async (text: string) => {
      await page
        .locator("main")
        .getByText(text)
        .last()
        .evaluate(async (element) => {
          for (const _settled of [1, 2, 3]) {
            element.scrollIntoView({ block: "center" });
            await new Promise(requestAnimationFrame);
          }
        });
      const top = await topOf(text);
      return () => eventually(async () => Math.abs((await topOf(text)) - top)).toBeLessThanOrEqual(1);
    };
    await field.fill("row");
    await field.press("Enter");
    const inResults = await scrollTo("row 200 ");
    await page.getByText("row 200 ").click();
    await eventually(async () => (await page.locator("[data-picked]").boundingBox()).y).toBeLessThan(600);
    const inSource = await scrollTo("row 451 ");
    await field.fill("hay");
    await field.press("Enter");
    await shows(page, "60 lines in 60 files");

    await page.goBack();
    await inSource();
    await page.reload();
    await inSource();
    await page.goBack();
    await inResults();
    expect(await field.inputValue()).toBe("row");
    await page.goForward();
    await inSource();
    await page.goForward();
    await eventually(() => field.inputValue()).toBe("hay");

    if (!viewport) return;
    await page.goto(`${url}#/`);
    await page.locator("main summary", { hasText: "many" }).click();
    const inFolder = await scrollTo("file40.txt");
    await page.locator("main").getByText("file40.txt").click();
    await shows(page, "hay");
    await page.goBack();
    await inFolder();
  },
);

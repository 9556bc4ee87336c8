import { basename } from "node:path";
import { type Context, Hono } from "hono";
import type { RouteEnv } from "../../lib/http/envelope.ts";
import { Problem } from "../../lib/input/problem.ts";
import { serial } from "../../lib/runtime/serial.ts";
import type { Browser } from "./browser.ts";
import { listFolder, previewFile, rawFile, viewFile } from "./files.ts";
import { commitDiff, historyOf, workingDiff } from "./history.ts";
import { allPaths, search } from "./search.ts";
import type { GitState, Place } from "./view.ts";

export function filesRoutes(browser: Browser): Hono<RouteEnv> {
  const { highlighter } = browser;
  /** Checked here, before git or the disk hears of it. */
  const pathOf = (c: Context): string => {
    const path = c.req.query("path") ?? "";
    browser.tree.root.locate(path);
    return path;
  };
  // Each document takes a process, and up to a gibibyte.
  const inTurn = serial();

  return new Hono<RouteEnv>()
    .get("/state", (c) => {
      const { dir } = browser.tree.root;
      return c.json<Place>({ name: basename(dir), root: dir, command: browser.command });
    })
    .get("/status", async (c) => {
      const { status, failure } = await browser.tree.watcher.snapshot();
      return c.json<GitState>({ changes: [], ignored: [], ...status, tracked: status !== undefined, failure });
    })
    .get("/tree", async (c) => c.json(await listFolder(browser.tree.root, pathOf(c))))
    .get("/file", async (c) => c.json(await viewFile(browser.tree.root, highlighter, pathOf(c))))
    .get("/preview", async (c) =>
      c.json(await inTurn(() => previewFile(browser.tree.root, pathOf(c), c.req.raw.signal))),
    )
    .get("/history", async (c) => {
      const { git, watcher } = browser.tree;
      const path = pathOf(c);
      return c.json((await watcher.snapshot()).status?.head ? await historyOf(git, path) : []);
    })
    .get("/diff", async (c) => {
      const { git, watcher } = browser.tree;
      const [path, commit] = [pathOf(c), c.req.query("commit")];
      if (commit) return c.json(await commitDiff(git, highlighter, path, commit));
      return c.json(await workingDiff(git, highlighter, path, (await watcher.snapshot()).status));
    })
    .get("/paths", async (c) => {
      const { git, watcher } = browser.tree;
      return c.json(await allPaths(git, (await watcher.snapshot()).status));
    })
    .get("/search", async (c) => {
      const { root, git, watcher } = browser.tree;
      const isTracked = (await watcher.snapshot()).status !== undefined;
      return c.json(await search(root, git, c.req.query("q") ?? "", isTracked, c.req.raw.signal));
    })
    .get("/raw/*", (c) =>
      rawFile(browser.tree.root, decoded(new URL(c.req.url).pathname.split("/").slice(4).join("/"))),
    );
}

function decoded(path: string): string {
  try {
    return decodeURIComponent(path);
  } catch {
    throw new Problem(400, "This path is not properly encoded. Write a % as %25.");
  }
}

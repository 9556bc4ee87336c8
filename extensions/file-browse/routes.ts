import { basename } from "node:path";
import { type Context, Hono } from "hono";
import type { Highlighter } from "../../lib/changes/highlighter.ts";
import type { RouteEnv } from "../../lib/http/envelope.ts";
import { Problem } from "../../lib/input/problem.ts";
import { serial } from "../../lib/runtime/serial.ts";
import { listFolder, previewFile, rawFile, viewFile } from "./files.ts";
import { commitDiff, historyOf, workingDiff } from "./history.ts";
import type { Tree } from "./root.ts";
import { allPaths, search } from "./search.ts";
import type { GitState, RootInfo } from "./view.ts";

/** `tree` gives the current one, which changes when the conversation moves. */
export function filesRoutes(tree: () => Tree, highlighter: Highlighter, command: string): Hono<RouteEnv> {
  /** Checked here, before it reaches git or the disk, and followed from now on. */
  const admit = (path: string): string => {
    const { root, shown } = tree();
    shown.add(path, root.locate(path));
    return path;
  };
  const pathOf = (c: Context): string => admit(c.req.query("path") ?? "");
  // Each document takes a process, and up to a gibibyte.
  const inTurn = serial();

  return new Hono<RouteEnv>()
    .get("/state", (c) => {
      const { dir } = tree().root;
      return c.json<RootInfo>({ name: basename(dir), root: dir, command });
    })
    .get("/status", async (c) => {
      const { status, failure } = await tree().watcher.snapshot();
      return c.json<GitState>({ changes: [], ignored: [], ...status, tracked: status !== undefined, failure });
    })
    .get("/tree", async (c) => c.json(await listFolder(tree().root, pathOf(c))))
    .get("/file", async (c) => c.json(await viewFile(tree().root, highlighter, pathOf(c))))
    .get("/preview", async (c) => c.json(await inTurn(() => previewFile(tree().root, pathOf(c), c.req.raw.signal))))
    .get("/history", async (c) => {
      const { git, watcher } = tree();
      const path = pathOf(c);
      return c.json((await watcher.snapshot()).status?.head ? await historyOf(git, path) : []);
    })
    .get("/diff", async (c) => {
      const [path, commit] = [pathOf(c), c.req.query("commit")];
      if (commit) return c.json(await commitDiff(tree(), highlighter, path, commit));
      return c.json(await workingDiff(tree(), highlighter, path));
    })
    .get("/paths", async (c) => c.json(await allPaths(tree())))
    .get("/search", async (c) => c.json(await search(tree(), c.req.query("q") ?? "", c.req.raw.signal)))
    .get("/raw/*", (c) =>
      rawFile(tree().root, admit(decoded(new URL(c.req.url).pathname.split("/").slice(4).join("/")))),
    );
}

function decoded(path: string): string {
  try {
    return decodeURIComponent(path);
  } catch {
    throw new Problem(400, "This path is not properly encoded. Write a % as %25.");
  }
}

import { execFile } from "node:child_process";
import { Hono } from "hono";
import { checkoutsOf } from "../../lib/git/checkout.ts";
import type { RouteEnv } from "../../lib/http/envelope.ts";
import { ReadView } from "../../lib/http/read-view.ts";
import { overviewOf } from "./overview.ts";
import type { Position } from "./position.ts";
import type { DiskUse } from "./view.ts";

const DU_MS = 15_000;

export function worktreesPage(position: Position): ReadView {
  const routes = new Hono<RouteEnv>()
    // Serialized, or a worktree could be removed while it is being read.
    .get("/state", async (c) => c.json(await position.serialize(() => overviewOf(position, "person"))))
    .get("/disk", async (c) => {
      const dirs = position.common ? checkoutsOf(position.common) : [];
      return c.json<DiskUse>(Object.fromEntries(await Promise.all(dirs.map(async (dir) => [dir, await sizeOf(dir)]))));
    });
  return new ReadView(position.extension, "worktree", { dir: "worktree/page", title: "Worktrees" }, routes);
}

/** du fails on a folder that it cannot read, and prints the sum of the rest. */
function sizeOf(dir: string): Promise<number | undefined> {
  return new Promise((resolve) => {
    execFile("du", ["-sk", dir], { timeout: DU_MS }, (_error, output) =>
      resolve(Number.parseInt(output, 10) * 1024 || undefined),
    );
  });
}

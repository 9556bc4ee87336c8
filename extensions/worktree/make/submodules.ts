import { existsSync } from "node:fs";
import { join } from "node:path";
import { literal } from "../../../lib/changes/reader.ts";
import { isUnder } from "../../../lib/fs/path.ts";
import { count } from "../../../lib/text/format.ts";
import { fieldsOf, hostGit } from "../git.ts";
import { type Requester, some } from "../repository.ts";
import type { Progress } from "./progress.ts";

/**
 * Each submodule is cloned from the main checkout's copy, which needs no network and has its unpushed commits. Only the
 * person's worktree may fetch one from its address, since the agent can commit any address.
 */
export async function setUpSubmodules(
  dir: string,
  common: string,
  requester: Requester,
  progress: Progress,
): Promise<string[]> {
  const ready: string[] = [];
  const left: string[] = [];

  async function setUp(top: string, submoduleBlockers: string): Promise<void> {
    if (!existsSync(join(top, ".gitmodules"))) return;
    const git = hostGit(top, progress.signal);
    for (const entry of fieldsOf(await git("config", "--file", ".gitmodules", "-z", "--list"))) {
      const [, name, path] = /^submodule\.(.+)\.path\n(.+)$/s.exec(entry) ?? [];
      if (!name || !path || !isUnder(top, join(top, path)) || !existsSync(join(top, path))) continue;
      const shown = join(top, path).slice(dir.length + 1);
      const local = join(submoduleBlockers, name);
      const update = ["submodule", "update", "--checkout"];
      progress.step(`Setting up the submodule ${shown}`);
      if (isUnder(submoduleBlockers, local) && existsSync(join(local, "HEAD"))) {
        const fromLocal = [
          `submodule.${name}.url=${local}`,
          `submodule.${name}.active=true`,
          "protocol.file.allow=always",
        ];
        await git(...fromLocal.flatMap((setting) => ["-c", setting]), ...update, "--no-fetch", "--", literal(path));
        await git("submodule", "init", "--", literal(path));
        const address = await git("config", "--file", join(local, "config"), "--get", "remote.origin.url").catch(
          () => "",
        );
        if (address) await hostGit(join(top, path))("config", "remote.origin.url", address);
      } else if (requester === "person") await git(...update, "--init", "--", literal(path));
      else {
        left.push(shown);
        continue;
      }
      ready.push(shown);
      await setUp(join(top, path), join(local, "modules"));
    }
  }

  await setUp(dir, join(common, "modules"));
  return [
    ready.length > 0 && `Set up ${count(ready.length, "submodule")}.`,
    left.length > 0 && `The main checkout has no copy of ${some(left)}: git submodule update --init fetches that.`,
  ].filter((note) => note !== false);
}

import { existsSync, readdirSync, statSync } from "node:fs";
import { isAbsolute, join, relative, resolve } from "node:path";
import { literal } from "../../../lib/changes/reader.ts";
import { isUnder } from "../../../lib/fs/path.ts";
import { absolutePath } from "../../../lib/fs/tool-path.ts";
import { fieldsOf, hostGit } from "../git.ts";
import type { Repository } from "../repository.ts";
import { copyIgnored } from "./copy.ts";
import { sourceOf } from "./source.ts";

export interface Hooks {
  /** Where the hooks for a commit in the worktree are. */
  folder: string;
  /** They are the main checkout's, and git does not find them from the worktree by itself. */
  isBorrowed: boolean;
  copied: string[];
}

/**
 * Git takes a relative `core.hooksPath` from the top of each checkout, and is silent if nothing is there. So what is
 * ignored in that folder, such as Husky's `.husky/_`, is copied from the main checkout.
 */
export async function provideHooks(repository: Repository, dir: string): Promise<Hooks> {
  const named = await hooksPathOf(dir);
  const own = { folder: join(repository.common, "hooks"), isBorrowed: false, copied: [] };
  if (named === undefined) return own;
  if (isAbsolute(named) || named.startsWith("~")) return { ...own, folder: absolutePath(named, dir) };
  const source = sourceOf(repository, dir);
  const [theirs, ours] = [resolve(source, named), resolve(dir, named)];
  if (!hasFiles(theirs)) return { ...own, folder: ours };
  const isInside = theirs !== source && isUnder(source, theirs) && !isUnder(join(source, ".git"), theirs);
  const copied = isInside ? await copyIgnored(source, dir, await ignoredIn(source, relative(source, theirs))) : [];
  return hasFiles(ours) ? { folder: ours, isBorrowed: false, copied } : { folder: theirs, isBorrowed: true, copied };
}

/** The last value but for the one with which the pack turns hooks off. */
async function hooksPathOf(dir: string): Promise<string | undefined> {
  const fields = (await hostGit(dir)("config", "--list", "--show-scope", "-z")).split("\0");
  const key = "core.hookspath\n";
  return fields.findLast((field, at) => field.startsWith(key) && fields[at - 1] !== "command")?.slice(key.length);
}

async function ignoredIn(top: string, folder: string): Promise<string[]> {
  const list = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", literal(folder)];
  return fieldsOf(await hostGit(top)(...list)).filter((path) => !path.endsWith("/"));
}

function hasFiles(folder: string): boolean {
  return existsSync(folder) && statSync(folder).isDirectory() && readdirSync(folder).length > 0;
}

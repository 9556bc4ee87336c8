import { existsSync, lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { count } from "../../../lib/text/format.ts";
import { fieldsOf, hostGit } from "../git.ts";
import { some } from "../repository.ts";
import { hasFilter } from "./filters.ts";
import type { Progress } from "./progress.ts";

/** A checkout would download with the person's login, from an address that the agent can commit, and fail offline. */
export const NO_DOWNLOAD = ["-c", "lfs.fetchexclude=*"];
const POINTER = "version https://git-lfs.github.com/spec/";
export const MAX_POINTER_BYTES = 1024;

export function usesLfs(dir: string, common: string): boolean {
  return existsSync(join(common, "lfs")) || hasFilter(dir, "lfs");
}

/** Puts the content in place of each pointer whose object this repository has. */
export async function checkOutLfs(dir: string, progress: Progress): Promise<string[]> {
  if ((await pointersIn(dir)).length === 0) return [];
  progress.step("Checking out Git LFS files");
  await hostGit(dir, progress.signal)("lfs", "checkout");
  return [];
}

export async function missingLfs(dir: string): Promise<string[]> {
  const pointers = await pointersIn(dir);
  if (pointers.length === 0) return [];
  return [
    `Only a pointer is here for ${count(pointers.length, "Git LFS file")}: ${some(pointers)}. git lfs pull fetches the content.`,
  ];
}

async function pointersIn(dir: string): Promise<string[]> {
  return fieldsOf(await hostGit(dir)("ls-files", "-z", "--", ":(attr:filter=lfs)")).filter((path) => {
    const found = lstatSync(join(dir, path), { throwIfNoEntry: false });
    return (
      found?.isFile() && found.size < MAX_POINTER_BYTES && readFileSync(join(dir, path), "utf8").startsWith(POINTER)
    );
  });
}

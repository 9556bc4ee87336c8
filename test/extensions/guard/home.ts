import { join } from "node:path";
import { put } from "../../support/files.ts";
import { makeScratch } from "../../support/scratch.ts";

/** Too short to be replaced by a placeholder, which would hide a leak from the tests that look for it. */
export const SECRET = "hunter2-key";

/** A scratch home that holds made-up credentials. */
export function makeHome(options = {}) {
  const scratch = makeScratch(options);
  for (const path of [".ssh/id_ed25519", ".aws/credentials", ".gnupg/key", ".kube/config"])
    put(join(scratch.home, path), SECRET);
  put(join(scratch.agentDir, "auth.json"), JSON.stringify({ other: { type: "api_key", key: SECRET } }));
  put(join(scratch.home, "notes.txt"), "hunter2-public");
  return scratch;
}

/** Writes each of `files`, by its path from `dir`. */
export function putAll(dir: string, files: Record<string, string>): void {
  for (const [path, content] of Object.entries(files)) put(join(dir, path), content);
}

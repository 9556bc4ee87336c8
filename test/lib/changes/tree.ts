import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gitReader } from "../../../lib/changes/reader.ts";
import { makeScratch } from "../../support/scratch.ts";

/** A scratch repository in which `files` are committed, and a reader of it with no sandbox. */
export function makeTree(files = {}, options = {}) {
  const scratch = makeScratch(options);
  const write = (written) => {
    for (const [path, content] of Object.entries(written)) {
      mkdirSync(dirname(join(scratch.cwd, path)), { recursive: true });
      writeFileSync(join(scratch.cwd, path), content);
    }
  };
  const commit = (message = "Change") => {
    scratch.git("add", "--all");
    scratch.git("commit", "--allow-empty", "--message", message);
    return scratch.git("rev-parse", "HEAD").trim();
  };
  write(files);
  const head = options.git === false ? undefined : commit("Add files");
  const readerOf = (folder) => gitReader({}, join(scratch.cwd, folder));
  return { ...scratch, scratch, write, commit, head, readerOf, reader: readerOf("") };
}

export const numbered = (length, word = "line") => Array.from({ length }, (_, at) => `${word} ${at + 1}\n`).join("");

/** How many inotify watches a Linux process holds. */
export function watchesOf(pid) {
  const read = (fd) => {
    try {
      return readFileSync(`/proc/${pid}/fdinfo/${fd}`, "utf8");
    } catch {
      // It was closed since the listing.
      return "";
    }
  };
  return readdirSync(`/proc/${pid}/fdinfo`).flatMap((fd) => read(fd).match(/^inotify /gm) ?? []).length;
}

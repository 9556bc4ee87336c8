import { closeSync, lstatSync, mkdirSync, openSync } from "node:fs";
import { dirname, join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { realLocation } from "../../lib/fs/path.ts";
import { readText } from "../../lib/fs/text-file.ts";
import { Problem } from "../../lib/input/problem.ts";
import { messageOf, stripControlChars } from "../../lib/text/format.ts";

const MAX_PLAN_BYTES = 512 * 1024;

/** The agent directory may be a symlink, as dotfile managers make it. Nothing below it may. */
export function plansDir(agentDir: string, repo: string): string {
  return join(realLocation(agentDir), "plans", repo);
}

/** The plan as it is shown and approved: nothing in it is invisible to the reviewer. */
export function cleanPlan(content: string): string {
  if (Buffer.byteLength(content) > MAX_PLAN_BYTES) {
    throw new Problem(
      413,
      `The plan is larger than ${MAX_PLAN_BYTES / 1024} KiB. Shorten it, or split the work into several plans.`,
    );
  }
  const markdown = stripControlChars(content);
  if (markdown.trim() === "")
    throw new Problem(
      400,
      "The plan is empty. It needs its whole text as Markdown, in the content argument or the file.",
    );
  return markdown;
}

/** Claims a name that no other plan has. */
export function createPlanFile(dir: string, title: string): string {
  refuseSymlink(dir);
  mkdirSync(dir, { recursive: true, mode: 0o700 });
  const words = title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["plan"];
  const stem = `${new Date().toLocaleDateString("sv")}-${[...words.join("-")].slice(0, 48).join("")}`;
  for (let attempt = 1; ; attempt++) {
    const file = join(dir, attempt === 1 ? `${stem}.md` : `${stem}-${attempt}.md`);
    try {
      closeSync(openSync(file, "wx", 0o600));
      return file;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    }
  }
}

export function writePlanFile(file: string, markdown: string): void {
  refuseSymlink(file);
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileAtomic.sync(file, markdown, { mode: 0o600 });
}

export function isGone(file: string): boolean {
  return !lstatSync(file, { throwIfNoEntry: false });
}

export function readPlanFile(file: string): string {
  // Through a symlink, any file could be put in front of a colleague.
  refuseSymlink(file);
  if (isGone(file)) throw new Problem(409, `The plan file ${file} is gone.`);
  let text: string;
  try {
    text = readText(file, MAX_PLAN_BYTES);
  } catch (error) {
    throw new Problem(409, `The plan file ${file} cannot be read: ${messageOf(error)}.`);
  }
  return cleanPlan(text);
}

function refuseSymlink(path: string): void {
  if (realLocation(path) === path) return;
  throw new Problem(
    409,
    `Refused: ${path} goes through a symbolic link, and a plan never does. The user has to remove the link.`,
  );
}

import { join, relative } from "node:path";
import { gitReader } from "../../../lib/changes/reader.ts";
import { readStatus } from "../../../lib/changes/status.ts";
import { realLocation } from "../../../lib/fs/path.ts";
import { checkoutsBelow } from "../../../lib/git/below.ts";
import { findCheckout, isBare, linkedCheckouts } from "../../../lib/git/checkout.ts";
import { Problem } from "../../../lib/input/problem.ts";
import { count, sanitizeLine } from "../../../lib/text/format.ts";
import type { Position } from "../position.ts";
import { some } from "../repository.ts";

/** Each costs a `git status`. */
const MAX_OFFERED = 40;
const AT_ONCE = 4;
/** The code of the problem when the person dismisses the question, which is no error. */
export const NOT_PICKED = "not-picked";

/** The checkouts that `/diff` can show from a folder that is none itself, as paths from that folder. */
export function checkoutsToChoose({ extension }: Position): string[] {
  const cwd = realLocation(extension.session.ctx.cwd);
  const checkout = findCheckout(cwd);
  if (!checkout) return checkoutsBelow(cwd);
  const { git } = checkout;
  if (!git || !isBare(git.dir)) return [];
  const worktrees = linkedCheckouts(git.common).filter(({ top, dir }) => findCheckout(top)?.git?.dir === dir);
  return worktrees.map(({ top }) => relative(cwd, top)).sort();
}

/** The only one, the only one with changes, or else the one that the person picks. */
export async function chooseCheckout({ extension, diffCommand }: Position, folders: string[]): Promise<string> {
  const { session, offers, asker } = extension;
  const listed: { folder: string; changes: number | undefined }[] = [];
  const waiting = folders.slice(0, MAX_OFFERED).entries();
  const measure = async (): Promise<void> => {
    for (const [at, folder] of waiting) {
      const status = await readStatus(gitReader(offers, join(session.ctx.cwd, folder))).catch(() => undefined);
      listed[at] = { folder, changes: status?.changes.length };
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, measure));
  const changed = listed.filter(({ changes }) => changes !== 0);
  const [only, second] = changed.length > 0 ? changed : listed;
  if (only && !second && listed.length === folders.length) return only.folder;

  const offered = [...changed, ...listed.filter(({ changes }) => changes === 0)];
  const options = offered.map(({ folder, changes }) => {
    const state = changes === undefined ? "git status fails" : changes ? count(changes, "uncommitted file") : "clean";
    return `${sanitizeLine(folder)} (${state})`;
  });
  const rest = folders.length - listed.length;
  const more = rest > 0 ? ` ${diffCommand} <folder> opens one of the ${rest} that are not listed.` : "";
  const picked = await asker.ask({ text: `Review which checkout?${more}`, options });
  const folder = offered[options.indexOf(picked ?? "")]?.folder;
  if (!folder && asker.attended) throw new Problem(409, "No checkout was picked.", NOT_PICKED);
  if (!folder) throw new Problem(409, `Say which one, with ${diffCommand} <folder>: ${some(options, 12)}.`);
  return folder;
}

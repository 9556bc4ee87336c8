import { gitReader } from "../../../lib/changes/reader.ts";
import { count, sanitizeLine } from "../../../lib/text/format.ts";
import type { Position } from "../position.ts";
import { readRepository, typed } from "../repository.ts";
import { baseOf, forkPoint } from "./base.ts";
import { changesSince } from "./changes.ts";
import { incomingAmong } from "./incoming.ts";

/** What `/diff` would show here, in a line, and the command that shows it. */
export async function summaryOf(position: Position): Promise<{ files: number; summary: string; command: string }> {
  const { worktree, command, diffCommand } = position;
  const { session, offers } = position.extension;
  const repository = await readRepository(position);
  const dir = position.top ?? session.ctx.cwd;
  const base = await baseOf(repository, dir, undefined);
  const git = gitReader(offers, dir);
  const commit = await forkPoint(dir, base);
  const changed = (await changesSince(git, commit)).files;
  const incoming = await incomingAmong(git, commit, changed);
  const files = changed.filter((file) => !incoming.has(file));
  const sum = (side: "added" | "removed"): number => files.reduce((lines, file) => lines + (file[side] ?? 0), 0);
  return {
    files: files.length,
    summary: sanitizeLine(`${count(files.length, "file")}, +${sum("added")} -${sum("removed")} against ${base.label}`),
    command: worktree ? `${command.name} review ${typed(worktree.name)}` : diffCommand,
  };
}

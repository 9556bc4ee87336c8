import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { MOVED } from "../../lib/conversation/stay.ts";
import { isBare } from "../../lib/git/checkout.ts";
import type { Needs } from "../../lib/hub/extension.ts";
import { Problem } from "../../lib/input/problem.ts";
import { messageOf } from "../../lib/text/format.ts";
import { removeWorktree } from "./cleanup/remove.ts";
import { homeOf } from "./home.ts";
import { type LinkedWorktree, othersIn } from "./linked.ts";
import { create, type WorktreeRequest } from "./make/create.ts";
import { wentUnanswered } from "./make/offer.ts";
import { prepareExisting } from "./make/prepare.ts";
import type { Position } from "./position.ts";
import { findTree, missingMessage, quoted, type Requester, readRepository, some } from "./repository.ts";
import { fileUnderMain } from "./session-home.ts";
import { inheritTrust } from "./trust.ts";

/** A move that is ready to be made. */
export interface Destination {
  cwd: string;
  /** Where it leads, unless that is the main checkout. */
  worktree?: LinkedWorktree;
  /** It leads out of a worktree, to where the conversation came from. */
  isBack?: boolean;
  notes: string[];
  /** The worktree to remove afterwards, if it is merged or unused. */
  toRemove?: string;
  /** Removes a worktree that was made for this move, if the move fails. */
  undo?(): Promise<void>;
}

/** Finds or makes the worktree. Nothing if the conversation is there already. */
export async function worktreeDestination(
  position: Position,
  wanted: WorktreeRequest,
  requester: Requester,
  signal?: AbortSignal,
): Promise<Destination | undefined> {
  const repository = await readRepository(position, requester);
  const found = wanted.name ? findTree(repository, wanted.name) : undefined;
  if (found?.missing) throw new Problem(409, missingMessage(found, position));
  if (found && wanted.base) {
    throw new Problem(
      409,
      `The name ${quoted(found.name)} is taken by a worktree. Leave out the base to enter it, or pick another.`,
    );
  }
  if (found && found.dir === position.top) return undefined;
  const others = found ? some(othersIn(found)) : "";
  if (others && requester === "model")
    throw new Problem(409, `${others} is at work in that worktree. Pick another name.`);

  const about = wanted.about ?? position.extension.pi.getSessionName();
  const occasion = found && requester === "person" && wentUnanswered(position, found.dir) ? "asked" : "entered";
  const { worktree, notes, undo } = found
    ? { worktree: found, notes: await prepareExisting(position, repository, found, occasion), undo: undefined }
    : await create(position, repository, { ...wanted, about }, requester, signal);
  if (others) notes.unshift(`${others} is at work there too.`);
  const cwd = position.sameFolderIn(worktree.dir);
  await orUndo(() => inheritTrust(position, cwd, requester), undo);
  return { cwd, worktree, notes, undo };
}

async function orUndo(step: () => Promise<void>, undo: Destination["undo"]): Promise<void> {
  try {
    await step();
  } catch (error) {
    await undo?.();
    throw error;
  }
}

export async function mainDestination(position: Position, keep: boolean): Promise<Destination> {
  const { worktree, common, command } = position;
  if (!worktree || !common) throw new Problem(409, `This is not a worktree. ${command.name} enter makes one.`);
  const home = homeOf(position);
  if (!home)
    throw new Problem(
      409,
      `This repository is bare, so it has no main checkout. ${command.name} enter <name> goes elsewhere.`,
    );
  const cwd = position.sameFolderIn(home.top);
  // The model cannot have changed that checkout from here.
  await inheritTrust(position, cwd, "person");
  const toRemove = worktree.made && !keep ? worktree.dir : undefined;
  const notes = toRemove ? [] : [`The worktree ${quoted(worktree.name)} stays.`];
  return { cwd, worktree: home.worktree, isBack: true, toRemove, notes };
}

/** Makes the move and tells the person and the model. With `startsRun`, the model continues its work there. */
export async function moveTo(
  position: Position,
  ctx: ExtensionCommandContext,
  { cwd, worktree, isBack, notes, toRemove, undo }: Destination,
  startsRun = false,
): Promise<void> {
  const { extension } = position;
  const { pi, session, notices } = extension;
  await ctx.waitForIdle();
  await orUndo(() => {
    fileUnderMain(position);
    return session.move(ctx, cwd);
  }, undo);
  const lines = [...notes];
  if (toRemove) lines.push(await removeWorktree(position, toRemove, true).then(({ text }) => text, messageOf));
  const other = position.common && isBare(position.common) ? "repository's folder" : "main checkout";
  const where = `${isBack ? "Back in" : "In"} the ${worktree ? `worktree ${quoted(worktree.name)}` : other}: ${cwd}`;
  notices.notify([where, ...lines].join("\n"));
  const bounds = worktree ? "Writes outside it are refused. " : "";
  const content = [where, ...lines, `${bounds}Paths from earlier in this conversation point to another checkout.`];
  const message = { customType: MOVED, content: content.join("\n"), display: false };
  if (startsRun) await extension.startRun(() => pi.sendMessage(message, { triggerTurn: true }));
  else pi.sendMessage(message);
}

/** Enters a worktree for the person. */
export function enter(
  position: Position,
  ctx: ExtensionCommandContext,
  wanted: WorktreeRequest,
  onArrival?: () => void,
): Promise<void> {
  return withInputDeferred(position.extension, ctx, onArrival, async () => {
    const destination = await worktreeDestination(position, wanted, "person");
    if (destination) await moveTo(position, ctx, destination);
    else position.extension.notices.notify(`This conversation is in ${quoted(wanted.name ?? "")} already.`);
  });
}

/** A prompt typed during a long set-up is meant for the worktree, and must not run where the conversation still is. */
async function withInputDeferred(
  extension: Needs<"pi" | "session" | "notices" | "prompt">,
  ctx: ExtensionCommandContext,
  onArrival: (() => void) | undefined,
  work: () => Promise<void>,
): Promise<void> {
  if (!ctx.isIdle()) extension.notices.notify("The move comes when the agent's turn ends.");
  await ctx.waitForIdle();
  const deferred: string[] = [];
  const stop = extension.pi.on("input", ({ text }) => {
    deferred.push(text);
    extension.notices.notify("That goes to the agent once the worktree is ready.");
    return { action: "handled" };
  });
  try {
    await work().finally(stop);
    onArrival?.();
    if (deferred.length > 0) await extension.prompt(deferred.join("\n\n"));
  } catch (error) {
    if (deferred.length > 0) extension.session.ctx.ui.setEditorText(deferred.join("\n\n"));
    throw error;
  }
}

import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { mainCheckout } from "../../lib/git/checkout.ts";
import { Problem } from "../../lib/input/problem.ts";
import { messageOf } from "../../lib/text/format.ts";
import { remove } from "./cleanup/remove.ts";
import { type Linked, othersIn } from "./linked.ts";
import { create, type Wanted } from "./make/create.ts";
import { MOVED, type Position } from "./position.ts";
import { findTree, notFound, quoted, type Requester, readRepository, some } from "./repository.ts";
import { fileUnderMain } from "./session-home.ts";
import { settleTrust } from "./trust.ts";

/** A move that is ready to be made. */
export interface Trip {
  cwd: string;
  /** Where it leads, unless that is the main checkout. */
  worktree?: Linked;
  notes: string[];
  /** The worktree to remove afterwards, if it is done with. */
  tidy?: string;
}

/** Finds or makes the worktree. Nothing if the conversation is there already. */
export async function tripInto(
  position: Position,
  wanted: Wanted,
  requester: Requester,
  signal?: AbortSignal,
): Promise<Trip | undefined> {
  const { extension } = position;
  const repository = await readRepository(position, requester);
  const found = wanted.name ? findTree(repository, wanted.name) : undefined;
  if (found?.missing) throw new Problem(409, notFound(found, position));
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

  const about = wanted.about ?? extension.pi.getSessionName();
  const { worktree, notes } = found
    ? { worktree: found, notes: others ? [`${others} is at work there too.`] : [] }
    : await create(position, repository, { ...wanted, about }, requester, signal);
  const cwd = position.sameFolderIn(worktree.dir);
  await settleTrust(position, cwd, requester);
  return { cwd, worktree, notes };
}

export async function tripHome(position: Position, keep: boolean): Promise<Trip> {
  const { worktree, common, command } = position;
  if (!worktree || !common) throw new Problem(409, `This is not a worktree. ${command.name} enter makes one.`);
  const main = mainCheckout(common);
  if (!main)
    throw new Problem(
      409,
      `This repository is bare, so it has no main checkout. ${command.name} enter <name> goes elsewhere.`,
    );
  const cwd = position.sameFolderIn(main);
  // The model cannot have changed the main checkout from here.
  await settleTrust(position, cwd, "person");
  const tidy = worktree.made && !keep ? worktree.dir : undefined;
  return { cwd, tidy, notes: tidy ? [] : [`The worktree ${quoted(worktree.name)} stays.`] };
}

/** Makes the move and tells the person and the model. With `goOn`, the model takes up its work there. */
export async function travel(
  position: Position,
  ctx: ExtensionCommandContext,
  { cwd, worktree, notes, tidy }: Trip,
  goOn = false,
): Promise<void> {
  const { extension } = position;
  const { pi, session, notices } = extension;
  await ctx.waitForIdle();
  fileUnderMain(position);
  await session.move(ctx, cwd);
  const told = [...notes];
  if (tidy) told.push(await remove(position, tidy, true).then(({ text }) => text, messageOf));
  const where = worktree ? `In the worktree ${quoted(worktree.name)}: ${cwd}` : `Back in the main checkout: ${cwd}`;
  notices.notify([where, ...told].join("\n"));
  const bounds = worktree ? "Writes outside it are refused. " : "";
  const content = [where, ...told, `${bounds}Paths from earlier in this conversation point to another checkout.`];
  const message = { customType: MOVED, content: content.join("\n"), display: false };
  if (goOn) await extension.startRun(() => pi.sendMessage(message, { triggerTurn: true }));
  else pi.sendMessage(message);
}

/** The person's way in. */
export function enter(
  position: Position,
  ctx: ExtensionCommandContext,
  wanted: Wanted,
  onArrival?: () => void,
): Promise<void> {
  return holdingInput(position, ctx, onArrival, async () => {
    const trip = await tripInto(position, wanted, "person");
    if (trip) await travel(position, ctx, trip);
    else position.extension.notices.notify(`This conversation is in ${quoted(wanted.name ?? "")} already.`);
  });
}

/** A prompt typed during a long set-up is meant for the worktree, and must not run where the conversation still is. */
async function holdingInput(
  { extension }: Position,
  ctx: ExtensionCommandContext,
  onArrival: (() => void) | undefined,
  work: () => Promise<void>,
): Promise<void> {
  if (!ctx.isIdle()) extension.notices.notify("The move comes when the agent's turn ends.");
  await ctx.waitForIdle();
  const held: string[] = [];
  const stop = extension.pi.on("input", ({ text }) => {
    held.push(text);
    extension.notices.notify("That goes to the agent once the worktree is ready.");
    return { action: "handled" };
  });
  try {
    await work().finally(stop);
    onArrival?.();
    if (held.length > 0) await extension.prompt(held.join("\n\n"));
  } catch (error) {
    if (held.length > 0) extension.session.ctx.ui.setEditorText(held.join("\n\n"));
    throw error;
  }
}

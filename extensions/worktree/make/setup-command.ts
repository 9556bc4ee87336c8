import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { MOVED } from "../../../lib/conversation/stay.ts";
import type { Position } from "../position.ts";
import { readRepository } from "../repository.ts";
import { LIST } from "./include.ts";
import { installsFor } from "./installers.ts";
import { localFilesIn } from "./local-files.ts";
import { accepted, offerOf } from "./offer.ts";
import { prepareExisting } from "./prepare.ts";

/** `/worktree setup`: asks again what this repository's worktrees get, and gives that to the current one. */
export async function setUpAgain(position: Position, ctx: ExtensionCommandContext): Promise<void> {
  const { pi, notices } = position.extension;
  if (!ctx.isIdle()) notices.notify("The set-up comes when the agent's turn ends.");
  await ctx.waitForIdle();
  const repository = await readRepository(position);
  const { worktree, top = repository.common, subfolder } = position;
  if (worktree) {
    const content = (await prepareExisting(position, repository, worktree, "asked")).join("\n");
    if (content) pi.sendMessage({ customType: MOVED, content, display: false });
    return notices.notify(content || "There was nothing to set up here.");
  }
  const found = { installs: installsFor(top, top, subfolder), files: await localFilesIn(top) };
  const offer = await offerOf(position, top, found);
  if (offer.installs.length + offer.files.length === 0)
    return notices.notify(`There is nothing to choose. worktree.setup and ${LIST} say what a new worktree gets.`);
  const wanted = await accepted(position, offer, { requester: "person", again: true });
  const parts = [wanted?.installs.length && "their packages", wanted?.files.length && "the ignored files"];
  const chosen = parts.filter(Boolean).join(" and ") || "only what is committed";
  notices.notify(wanted ? `New worktrees get ${chosen}.` : "Nothing was changed.");
}

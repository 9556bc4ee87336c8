import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { MOVED } from "../../lib/conversation/stay.ts";
import { Problem } from "../../lib/input/problem.ts";
import { messageOf } from "../../lib/text/format.ts";
import { checkRemoval } from "./cleanup/blockers.ts";
import { keptMessage, prune, removeWorktree } from "./cleanup/remove.ts";
import { homeOf } from "./home.ts";
import { setUpAgain } from "./make/setup-command.ts";
import { mergeWorktree } from "./merge.ts";
import { enter, mainDestination, moveTo } from "./move.ts";
import { describe, overviewOf } from "./overview.ts";
import type { Position } from "./position.ts";
import { chosenTree, missingMessage, quoted, type Repository, readRepository, type Tree } from "./repository.ts";
import { tidyTrash } from "./trash/take-away.ts";

type Subcommand = (words: string[], ctx: ExtensionCommandContext, position: Position) => Promise<unknown>;

/** By name, each with its maximum number of arguments. */
const SUBCOMMANDS = new Map<string, [number, Subcommand]>([
  ["enter", [2, ([name, base], ctx, position) => enter(position, ctx, { name, base })]],
  ["exit", [1, exit]],
  ["list", [0, list]],
  ["setup", [0, (_words, ctx, position) => setUpAgain(position, ctx)]],
  ["merge", [Number.POSITIVE_INFINITY, merge]],
  ["pr", [Number.POSITIVE_INFINITY, pr]],
  ["remove", [1, remove]],
  ["discard", [1, discard]],
  ["restore", [1, restore]],
  ["prune", [0, async (_words, _ctx, position) => position.extension.notices.notify(await prune(position))]],
]);

export async function runCommand(argument: string, ctx: ExtensionCommandContext, position: Position): Promise<void> {
  // A commit message is taken as it was typed, with any quotes inside it.
  const [, lead = argument, message, last = ""] =
    /^((?:merge|pr)\b.*?\s-m)\s+(.*?)(\s+--squash)?$/s.exec(argument) ?? [];
  const [first = "", ...words] = [...lead.matchAll(/"([^"]*)"|'([^']*)'|\S+/g)].map(
    ([whole, double, single]) => double ?? single ?? whole,
  );
  if (message) words.push(message.replace(/^(["'])(.*)\1$/s, "$2"), ...(last ? ["--squash"] : []));
  const { name } = position.command;
  if (first !== "enter" && words.some((word) => /^(?:--force|-f)$/.test(word))) {
    throw new Problem(400, `${name} has no force. ${name} discard removes a worktree with its work.`);
  }
  const [most = 0, run] = SUBCOMMANDS.get(first) ?? [];
  if (!run) throw new Problem(400, `There is no ${name} ${quoted(first)}. See ${name} help.`);
  if (words.length > most) throw new Problem(400, `That is too many words for ${name} ${first}. See ${name} help.`);
  await position.extension.notices.attempt(() => tidyTrash(position));
  await run(words, ctx, position);
}

async function exit([keep]: string[], ctx: ExtensionCommandContext, position: Position): Promise<void> {
  if (keep !== undefined && keep !== "keep")
    throw new Problem(400, `Only "keep" may follow ${position.command.name} exit.`);
  await moveTo(position, ctx, await mainDestination(position, keep !== undefined));
}

async function list(_words: string[], _ctx: ExtensionCommandContext, position: Position): Promise<void> {
  position.extension.notices.notify(describe(await overviewOf(position, "person")));
}

async function remove([name]: string[], ctx: ExtensionCommandContext, position: Position): Promise<void> {
  const { notices } = position.extension;
  const repository = await readRepository(position);
  const tree = chosenTree(repository, position, name);
  if (tree.dir === position.top) {
    const { blockers } = await checkRemoval(position, repository, tree);
    if (blockers.length > 0) return notices.notify(keptMessage(position, tree, blockers), "warning");
    await moveTo(position, ctx, { ...(await mainDestination(position, true)), notes: [] });
  }
  const { removed, text } = await removeWorktree(position, tree.dir);
  notices.notify(text, removed ? "info" : "warning");
}

async function discard([name]: string[], ctx: ExtensionCommandContext, position: Position): Promise<void> {
  const { pi, notices } = position.extension;
  const { repository, tree } = await chosenWhenIdle("The question", name, ctx, position);
  const { confirmDiscard, discardWorktree } = await import("./trash/discard.ts");
  if (!(await confirmDiscard(position, repository, tree))) return notices.notify("Nothing was discarded.");
  if (tree.dir === position.top) await moveTo(position, ctx, { ...(await mainDestination(position, true)), notes: [] });
  notices.notify(await discardWorktree(position, tree.dir));
  const content = `The user discarded the worktree ${quoted(tree.name)} with its work.`;
  pi.sendMessage({ customType: MOVED, content, display: false });
}

async function restore([name]: string[], _ctx: ExtensionCommandContext, position: Position): Promise<void> {
  const { listTrash, restoreEntry } = await import("./trash/restore.ts");
  position.extension.notices.notify(name ? await restoreEntry(position, name) : listTrash(position));
}

/** The words of `[name] [-m message]`. */
function nameAndMessage(words: string[], usage: string): { name?: string; message?: string } {
  const at = words.includes("-m") ? words.indexOf("-m") : words.length;
  const [name, extra] = words.slice(0, at);
  const message =
    words
      .slice(at + 1)
      .join(" ")
      .trim() || undefined;
  if (extra || name?.startsWith("-") || (at < words.length && !message))
    throw new Problem(400, `Write it as ${usage}.`);
  return { name, message };
}

async function pr(words: string[], ctx: ExtensionCommandContext, position: Position): Promise<void> {
  const { name, message } = nameAndMessage(words, `${position.command.name} pr [name] [-m message]`);
  const { repository, tree } = await chosenWhenIdle("The pull request", name, ctx, position);
  const { openPullRequest } = await import("./finish/pull-request.ts");
  position.extension.notices.notify(
    (await openPullRequest(position, repository, tree, message)) ?? "Nothing was pushed.",
  );
}

/** The worktree as the agent leaves it. `what` names the step that waits for that. */
async function chosenWhenIdle(
  what: string,
  name: string | undefined,
  ctx: ExtensionCommandContext,
  position: Position,
): Promise<{ repository: Repository; tree: Tree }> {
  if (!ctx.isIdle()) position.extension.notices.notify(`${what} comes when the agent's turn ends.`);
  await ctx.waitForIdle();
  const repository = await readRepository(position);
  return { repository, tree: chosenTree(repository, position, name) };
}

async function merge(words: string[], ctx: ExtensionCommandContext, position: Position): Promise<void> {
  const { command } = position;
  const { offers, notices } = position.extension;
  const rest = words.filter((word) => word !== "--squash");
  const { name, message } = nameAndMessage(rest, `${command.name} merge [name] [--squash] [-m message]`);
  const { repository, tree } = await chosenWhenIdle("The merge", name, ctx, position);
  const options = { squash: rest.length < words.length, message };
  const merged = await mergeWorktree(position, repository, tree, options);
  if (!merged) return notices.notify("Nothing was merged.");
  const cards = await offers.board?.merged(tree.dir).catch(messageOf);
  await cleanUpAfterMerge(tree, cards ? `${merged}\n${cards}` : merged, ctx, position, homeOf(position) !== undefined);
}

/** A merged worktree is left and, if the pack made it and it holds nothing more, removed. */
async function cleanUpAfterMerge(
  tree: Tree,
  merged: string,
  ctx: ExtensionCommandContext,
  position: Position,
  hasMain: boolean,
): Promise<void> {
  const { notices } = position.extension;
  const isHere = tree.dir === position.top;
  // Without git's record of it, a folder that was only moved could not be reconnected.
  if (tree.missing && !isHere) return notices.notify(`${merged}\n${missingMessage(tree, position)}`, "warning");
  if (isHere && hasMain) {
    const destination = await mainDestination(position, false);
    await moveTo(position, ctx, { ...destination, notes: [merged, ...destination.notes] });
    return;
  }
  const removal = tree.made && !isHere && (await removeWorktree(position, tree.dir, true)).text;
  notices.notify([merged, removal].filter(Boolean).join("\n"));
}

import { Problem } from "../../../lib/input/problem.ts";
import { joinPresent, messageOf, sanitizeLine } from "../../../lib/text/format.ts";
import { Progress } from "../make/progress.ts";
import type { Position } from "../position.ts";
import { quoted, type Repository, readRepository, type Tree, typed } from "../repository.ts";
import { type Decision, decide, describer, EDIT_MESSAGE, editsOf } from "./decision.ts";
import type { Description } from "./description.ts";
import { addressOf } from "./forge.ts";
import { createPullRequest } from "./gh.ts";
import { type Proposal, propose } from "./proposal.ts";
import { push } from "./push.ts";
import { commitThroughHooks, putOnBranch, readWork } from "./work.ts";

/**
 * Pushes a worktree's branch and opens its pull request, if the person says yes. `given` is the message after `-m`.
 * Returns what happened, or nothing after a no.
 */
export async function openPullRequest(
  position: Position,
  repository: Repository,
  tree: Tree,
  given: string | undefined,
): Promise<string | undefined> {
  const { offers, asker } = position.extension;
  const refusal = (why: string): Problem => new Problem(409, `Nothing was pushed: ${why}`);
  const refuse = (error: unknown): never => {
    throw refusal(messageOf(error));
  };
  if (!asker.attended) throw refusal("that needs your yes, and print mode cannot ask.");
  const work = await readWork(offers, repository, tree, refusal);
  const { branch, head, uncommitted } = work;
  const asking = (signal: AbortSignal): Promise<Proposal> => propose(repository, work, signal);
  const proposal = await withProgress(position, "Asking the remote", asking).catch(refuse);
  const { existing, byHand, pushedTip, commits, baseBranch, base } = proposal;
  if (uncommitted.length === 0 && existing && pushedTip === head) {
    return linked(position, tree, `The pull request has all of ${branch} already:`, existing);
  }
  if (uncommitted.length + commits.length === 0)
    throw refusal(`${baseBranch} on ${base.name} has all of ${quoted(tree.name)}.`);
  if (uncommitted.length === 0 && byHand && pushedTip === head) {
    const { description } = (await describer(position, proposal, given))();
    return `${proposal.push.name} has all of ${branch} already. ${howToOpen(proposal, description, undefined)}`;
  }
  const decision = await decide(position, repository, proposal, given).catch(refuse);
  if (!decision) return undefined;

  const { message } = decision;
  const assertUnmoved = async (): Promise<void> => {
    const now = await readRepository(position);
    if (now.trees.find(({ dir }) => dir === tree.dir)?.head !== head) throw refusal(`${branch} has moved meanwhile.`);
  };
  await assertUnmoved();
  const howToChange = `"${EDIT_MESSAGE}" in the question, or ${position.command.name} pr ${typed(tree.name)} -m <message>`;
  const hooked =
    decision.commit === head
      ? undefined
      : await commitThroughHooks(position, repository, work, { message, howToChange }, refusal);
  const commit = hooked?.head ?? decision.commit;
  if (!hooked) {
    await position.serialize(async () => {
      await assertUnmoved();
      await putOnBranch(repository.git, work, commit, message);
    });
  }
  const committed = commit !== head && `Committed the uncommitted changes as "${sanitizeLine(message, 80)}".`;
  const pushing = (signal: AbortSignal): ReturnType<typeof push> =>
    push(repository, proposal.push.name, branch, commit, signal);
  const printed = await withProgress(position, `Pushing ${branch}`, pushing).catch((error) => {
    throw new Problem(409, joinPresent("\n", [`The push did not finish: ${messageOf(error)}`, committed]));
  });
  const pushed = joinPresent("\n", [committed, `Pushed ${branch} to ${proposal.push.name}.`]);
  if (existing) return linked(position, tree, `${pushed} Its pull request was open already:`, existing);
  return open(position, proposal, decision, pushed, printed);
}

/** `pushed` says what has happened so far, and `printed` is the address that the remote offered. */
async function open(
  position: Position,
  proposal: Proposal,
  { description, isDraft }: Decision,
  pushed: string,
  printed: string | undefined,
): Promise<string> {
  const { ends, byHand } = proposal;
  const { tree } = proposal.work;
  const next = howToOpen(proposal, description, printed);
  if (!ends || byHand) return `${pushed} ${next}`;
  const opening = (signal: AbortSignal): Promise<string> => createPullRequest(ends, description, isDraft, signal);
  const url = await withProgress(position, "Opening the pull request", opening).catch((error) => {
    throw new Problem(409, `gh did not open the pull request: ${messageOf(error)}\n${pushed} ${next}`);
  });
  editsOf(position).delete(tree.dir);
  return linked(position, tree, `${pushed} Opened the ${isDraft ? "draft " : ""}pull request:`, url);
}

function howToOpen({ ends }: Proposal, { title, body }: Description, printed: string | undefined): string {
  const address = (ends && addressOf(ends, title, body)) ?? printed;
  return address ? `Open the pull request here:\n${address}` : "Open the pull request on the remote's own pages.";
}

async function linked({ extension }: Position, { dir }: Tree, lead: string, url: string): Promise<string> {
  return joinPresent("\n", [lead, url, await extension.offers.board?.linkPullRequest(dir, url).catch(messageOf)]);
}

async function withProgress<Result>(
  { extension }: Position,
  title: string,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const progress = new Progress(extension);
  progress.step(title);
  try {
    return await work(progress.signal);
  } catch (error) {
    throw new Error(progress.reasonFor(messageOf(error)));
  } finally {
    progress.end();
  }
}

import { Problem } from "../../../lib/input/problem.ts";
import { joinPresent, messageOf, sanitizeLine, stripControlChars } from "../../../lib/text/format.ts";
import { knownSecrets } from "../../../lib/text/secrets.ts";
import { Progress } from "../make/progress.ts";
import type { Position } from "../position.ts";
import { quoted, type Repository, readRepository, some, type Tree } from "../repository.ts";
import { type Description, draftDescription, parseDescription, purposeOf } from "./description.ts";
import { LISTED } from "./file-changes.ts";
import { addressOf } from "./forge.ts";
import { createPullRequest } from "./gh.ts";
import { describePush, type Proposal, propose } from "./proposal.ts";
import { push } from "./push.ts";
import { commitAside, commitThroughHooks, putOnBranch, readWork } from "./work.ts";

const YES = "Yes";
const AS_DRAFT = "Yes, as a draft";
const EDIT = "Edit the title and description";
const EDIT_MESSAGE = "Edit the commit's message";
const LEAVE_OUT = "Leave out the uncommitted changes";
const TAKE_ALONG = "Commit the uncommitted changes too";

/** What the person wrote, by worktree, so that a failed push or a question that timed out does not lose it. */
const edits = new WeakMap<Position, Map<string, Description>>();

interface Decision {
  description: Description;
  /** The commit to push, and its message if it is still to be put on the branch. */
  commit: string;
  message: string;
  isDraft: boolean;
}

/** Pushes a worktree's branch and opens its pull request, if the person says yes. Returns what happened, or nothing after a no. */
export async function openPullRequest(
  position: Position,
  repository: Repository,
  tree: Tree,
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
  const { existing, pushedTip, commits, baseBranch, base } = proposal;
  if (uncommitted.length === 0 && existing && pushedTip === head) {
    return linked(position, tree, `The pull request has all of ${branch} already:`, existing);
  }
  if (uncommitted.length + commits.length === 0)
    throw refusal(`${baseBranch} on ${base.name} has all of ${quoted(tree.name)}.`);
  const decision = await decide(position, repository, proposal).catch(refuse);
  if (!decision) return undefined;

  const { message } = decision;
  const assertUnmoved = async (): Promise<void> => {
    const now = await readRepository(position);
    if (now.trees.find(({ dir }) => dir === tree.dir)?.head !== head) throw refusal(`${branch} has moved meanwhile.`);
  };
  await assertUnmoved();
  const hooked =
    decision.commit === head ? undefined : await commitThroughHooks(position, repository, work, message, refusal);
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
    throw new Problem(409, joinPresent("\n", [committed, `The push did not finish: ${messageOf(error)}`]));
  });
  const pushed = joinPresent("\n", [committed, `Pushed ${branch} to ${proposal.push.name}.`]);
  if (existing) return linked(position, tree, `${pushed} Its pull request was open already:`, existing);
  return open(position, proposal, decision, pushed, printed);
}

async function decide(position: Position, repository: Repository, proposal: Proposal): Promise<Decision | undefined> {
  const { offers, asker, config, session } = position.extension;
  const { work, existing, byHand, commits, pushedTip } = proposal;
  const { tree, branch, head, uncommitted } = work;
  const secrets = knownSecrets(await config.settings());
  const purpose = await purposeOf(offers, tree, tree.dir === position.top);
  const edited = edits.get(position) ?? new Map<string, Description>();
  edits.set(position, edited);
  const paths = some(
    uncommitted.map(({ path }) => path),
    LISTED,
  );
  const hasCommits = existing ? pushedTip !== head : commits.length > 0;
  const question = existing
    ? `Push ${branch} to its pull request?\n\n${existing}`
    : byHand
      ? `Push ${branch}?\n\nThe pull request is yours to open afterwards, since ${byHand}.`
      : `Push ${branch} and open a pull request?\n`;
  let takesAll = uncommitted.length > 0;
  let typedMessage: string | undefined;
  let made: Pick<Decision, "commit" | "message"> | undefined;

  while (true) {
    const description = edited.get(tree.dir) ?? draftDescription(purpose, commits, tree, secrets);
    const drafted = commits.length > 0 ? draftDescription(purpose, [], tree, secrets) : description;
    const message = typedMessage ?? drafted.title;
    // Made once, since signing it may ask for a key.
    if (takesAll && made?.message !== message)
      made = { message, commit: await commitAside(repository.git, work, message) };
    const commit = takesAll && made ? made.commit : head;
    const text = joinPresent("\n", [
      question,
      await describePush(position, repository, proposal, commit, secrets),
      paths && `Uncommitted, ${takesAll ? `to be committed as "${sanitizeLine(message)}"` : "left out"}: ${paths}`,
      !existing && `\nTitle: ${description.title}\n\n${description.body || "(no description)"}`,
    ]);
    const options = [
      YES,
      !existing && !byHand && AS_DRAFT,
      !existing && EDIT,
      takesAll && EDIT_MESSAGE,
      uncommitted.length > 0 && hasCommits && (takesAll ? LEAVE_OUT : TAKE_ALONG),
      "No",
    ].filter((option) => option !== false);
    const picked = await asker.ask({ text, options });
    if (picked === YES || picked === AS_DRAFT) return { description, commit, message, isDraft: picked === AS_DRAFT };
    if (picked === LEAVE_OUT || picked === TAKE_ALONG) takesAll = !takesAll;
    else if (picked === EDIT_MESSAGE) {
      typedMessage =
        stripControlChars((await session.ctx.ui.editor("The commit's message", message)) ?? "").trim() || typedMessage;
    } else if (picked === EDIT) {
      const before = `${description.title}\n\n${description.body}`;
      const after = parseDescription((await session.ctx.ui.editor("The first line is the title", before)) ?? "");
      if (after) edited.set(tree.dir, after);
    } else return undefined;
  }
}

/** `pushed` says what has happened so far, and `printed` is the address that the remote offered. */
async function open(
  position: Position,
  { ends, byHand, work: { tree } }: Proposal,
  { description, isDraft }: Decision,
  pushed: string,
  printed: string | undefined,
): Promise<string> {
  const address = (ends && addressOf(ends, description.title, description.body)) ?? printed;
  const next = address ? `Open the pull request here:\n${address}` : "Open the pull request on the remote's own pages.";
  if (!ends || byHand) return `${pushed} ${next}`;
  const opening = (signal: AbortSignal): Promise<string> => createPullRequest(ends, description, isDraft, signal);
  const url = await withProgress(position, "Opening the pull request", opening).catch((error) => {
    throw new Problem(409, `${pushed} But gh did not open the pull request: ${messageOf(error)}\n${next}`);
  });
  edits.get(position)?.delete(tree.dir);
  return linked(position, tree, `${pushed} Opened the ${isDraft ? "draft " : ""}pull request:`, url);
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

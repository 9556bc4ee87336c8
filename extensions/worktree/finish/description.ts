import type { Offers } from "../../../lib/hub/offers.ts";
import { joinPresent, sanitizeLine, stripControlChars } from "../../../lib/text/format.ts";
import { holdsSecret, redact, withoutPageLinks } from "../../../lib/text/secrets.ts";
import type { Git } from "../git.ts";
import type { Tree } from "../repository.ts";

/** GitHub takes 256 and 65,536 characters. */
const MAX_TITLE = 250;
const MAX_PLAN = 30_000;
const MAX_COMMITS = 100;
const MAX_COMMITS_TEXT = 14_000;

export interface Description {
  title: string;
  body: string;
}

export interface Commit {
  subject: string;
  body: string;
}

/** What the work was meant to be. */
export interface Purpose {
  card?: { title: string; text: string };
  plan?: { title: string; markdown: string };
}

/** Oldest first. */
export async function commitsIn(git: Git, tip: string, known: string[]): Promise<Commit[]> {
  const log = await git(
    "log",
    "-z",
    "--reverse",
    "--format=%s%n%b",
    "--no-show-signature",
    tip,
    "--not",
    ...known,
    "--",
  );
  return log
    .split("\0")
    .filter(Boolean)
    .map((message) => {
      const [subject = "", ...body] = message.split("\n");
      return { subject, body: body.join("\n").trim() };
    });
}

/** This conversation's plan counts only for the worktree that it is in, and not for a card that came from elsewhere. */
export async function purposeOf({ board, plan }: Offers, tree: Tree, isHere: boolean): Promise<Purpose> {
  const card = await board?.cardFor(tree.dir).catch(() => undefined);
  const hasPlan = card?.plan !== undefined || isHere;
  return { card, plan: hasPlan ? await plan?.approved(card?.plan).catch(() => undefined) : undefined };
}

/** `fallback` is the title where there is no card and no plan. */
export function draftDescription(
  { card, plan }: Purpose,
  commits: Commit[],
  fallback: string,
  secrets: string[],
): Description {
  const [only] = commits.length === 1 ? commits : [];
  const title = card?.title ?? plan?.title ?? fallback;
  const planText = plan && cut(plan.markdown.replace(/^\s*# .*/, "").trim(), MAX_PLAN);
  const listed = commits
    .slice(0, MAX_COMMITS)
    .map(({ subject, body }) => joinPresent("\n\n", [`- ${subject}`, body.replace(/^(?=.)/gm, "  ")]));
  const more = commits.length > MAX_COMMITS && `- and ${commits.length - MAX_COMMITS} more`;
  const body = joinPresent("\n\n", [
    card?.text,
    // A card is one step of its plan.
    card && plan
      ? `<details>\n<summary>The whole plan</summary>\n\n# ${plan.title}\n\n${planText}\n\n</details>`
      : planText,
    only?.subject === title
      ? cut(only.body, MAX_COMMITS_TEXT)
      : commits.length > 0 && `## Commits\n\n${cut(joinPresent("\n", [...listed, more]), MAX_COMMITS_TEXT)}`,
  ]);
  const clean = (text: string): string => withoutSecrets(stripControlChars(text), secrets);
  return { title: sanitizeLine(clean(title), MAX_TITLE), body: clean(body) };
}

/** As in a commit message, the first line is the title. */
export function parseDescription(text: string): Description | undefined {
  const [title = "", ...rest] = stripControlChars(text).trim().split("\n");
  return title ? { title: sanitizeLine(title, MAX_TITLE), body: rest.join("\n").trim() } : undefined;
}

/** `redact` alone would also blank what only talks about a token. */
function withoutSecrets(text: string, known: string[]): string {
  const lines = withoutPageLinks(text).split(/(-----BEGIN [\s\S]*?(?:-----END.*|$)|\n)/);
  return lines.map((line) => (holdsSecret(line, known) ? redact(line, known) : line)).join("");
}

function cut(text: string, max: number): string {
  return text.length > max ? `${text.slice(0, max).toWellFormed()}…` : text;
}

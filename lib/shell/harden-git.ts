import { parseGit } from "./git-call.ts";
import { GIT_COMMANDS, GIT_GLOBALS, type GitUsage } from "./git-commands.ts";
import { type Call, type GlobCheck, lookUp, parseCall, usesOption } from "./options.ts";
import { cite, type ShellWord } from "./script.ts";

/** Text to add to the command at an offset. */
export interface Insertion {
  at: number;
  text: string;
}

// A partial clone fetches missing objects on demand, through programs that its config names. The second variable
// covers releases that lack the first.
const ENVIRONMENT = "GIT_NO_LAZY_FETCH=1 GIT_ALLOW_PROTOCOL=none ";

// Each overrides a way for a repository's config to name a program.
const SETTINGS = [
  "core.fsmonitor=false",
  "core.hooksPath=/dev/null",
  "diff.submodule=short",
  "log.diffMerges=separate",
  "log.showSignature=false",
  "gpg.program=false",
  "gpg.ssh.program=false",
  "gpg.x509.program=false",
];

// Without a refresh of the index, these report a file as changed when only its timestamp is.
const NEED_REFRESH = "--name-only --name-status --raw --patch-with-raw --quiet --exit-code";

/** What to insert so that a read-only git command runs no other program, or the reason to refuse it. */
export function hardenGit(name: ShellWord, args: ShellWord[], globs: GlobCheck): Insertion[] | string {
  const { globals, subcommand: first, args: rest } = parseGit(args);
  // The subcommand is checked with the options, since a variable or a glob in its place could expand to one.
  const leading = [...globals.flatMap(({ option, value }) => [option, value]), first].filter((word) => !!word);
  const checked = parseCall("git", GIT_GLOBALS, leading, globs);
  if (typeof checked === "string") return checked;
  const [operand] = checked.operands;
  if (operand && operand !== first) return notReadOnly(operand);
  if (!first) return [];
  // The table lets a bundle such as `-PC` take that word as its value. What follows must then pass by itself.
  if (!operand) return hardenGit(name, rest, globs);

  const [second] = rest;
  const isPair = second?.kind === "literal" && lookUp(GIT_COMMANDS, `${first.value} ${second.value}`);
  const verbs = isPair ? [first, second] : [first];
  const subcommand = verbs.map(({ value }) => value).join(" ");
  const plain = first.kind === "literal" && !first.value.includes(" ");
  const usage = plain ? lookUp(GIT_COMMANDS, subcommand) : undefined;
  if (!usage) return notReadOnly(first);
  const call = parseCall(`git ${subcommand}`, usage, rest.slice(verbs.length - 1), globs);
  if (typeof call === "string") return call;

  const last = verbs.at(-1)?.span;
  if (!name.span || !last) return `Braces hide the name of ${cite(`git ${subcommand}`)}. Write it out.`;
  const settings = settingsFor(subcommand, usage, call).map((setting) => ` -c ${setting}`);
  return [
    { at: name.span.start, text: ENVIRONMENT },
    { at: name.span.end, text: ` --no-pager --no-optional-locks${settings.join("")}` },
    ...(usage.insert ? [{ at: last.end, text: ` ${usage.insert(call)}` }] : []),
  ];
}

function settingsFor(subcommand: string, usage: GitUsage, call: Call): string[] {
  const settings = [...SETTINGS];
  // A clone can bring a folder that git takes for a bare repository, with a working tree and a filter in its config.
  if (usage.readsWorktree) settings.push("safe.bareRepository=explicit");
  if (subcommand === "diff" && !usesOption(call, NEED_REFRESH)) settings.push("diff.autoRefreshIndex=false");
  return settings;
}

function notReadOnly(subcommand: ShellWord): string {
  const forms = Object.keys(GIT_COMMANDS).filter((row) => row.startsWith(`${subcommand.value} `));
  const named = cite(`git ${subcommand.text}`);
  if (forms.length > 0) return `This form of ${named} is not read-only. Use git ${forms.join(" or git ")}.`;
  return `${named} is not among the read-only git commands. Use status, log, diff, show, blame, grep or a listing such as git branch.`;
}

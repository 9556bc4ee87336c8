import { type Call, type Usage, usesOption } from "./options.ts";
import { cite } from "./script.ts";

export interface GitUsage extends Usage {
  /** Inserted after the subcommand, to keep it from running the diff programs that a repository's config names. */
  insert?: (call: Call) => string;
  /** It compares files in the working tree, which can run a clean filter. */
  readsWorktree?: boolean;
}

const NO_DIFF_PROGRAMS = "--no-ext-diff --no-textconv";

const DIFF = `-abDpRrstuWwz -GIlOS= -BCMUX? --abbrev --anchored= --binary --break-rewrites --cc --check --color
  --color-moved --color-moved-ws= --color-words --compact-summary --cumulative --default-prefix --diff-algorithm=
  --diff-filter= --dirstat --dirstat-by-file --dst-prefix= --exit-code --find-copies --find-copies-harder --find-object=
  --find-renames --full-index --function-context --histogram --ignore-all-space --ignore-blank-lines --ignore-cr-at-eol
  --ignore-matching-lines= --ignore-space-at-eol --ignore-space-change --ignore-submodules --indent-heuristic
  --inter-hunk-context= --irreversible-delete --line-prefix= --minimal --name-only --name-status --no-abbrev --no-color
  --no-color-moved --no-ext-diff --no-indent-heuristic --no-patch --no-prefix --no-relative --no-renames --no-textconv
  --numstat --patch --patch-with-raw --patch-with-stat --patience --pickaxe-all --pickaxe-regex --quiet --raw --relative
  --shortstat --src-prefix= --stat --stat-count= --stat-graph-width= --stat-name-width= --stat-width= --submodule
  --summary --text --unified --word-diff --word-diff-regex= --ws-error-highlight=`;

const REVISIONS = `-0123456789 -cEFgimP -n= --abbrev-commit --after= --all --all-match --ancestry-path --author=
  --author-date-order --basic-regexp --before= --boundary --branches --cherry --cherry-mark --cherry-pick --children
  --committer= --count --date= --date-order --dense --diff-merges= --do-walk --encoding= --exclude= --expand-tabs
  --extended-regexp --first-parent --fixed-strings --format --full-diff --full-history --glob= --graph --grep=
  --grep-reflog= --ignore-missing --invert-grep --left-only --left-right --log-size --max-count= --max-parents --merge
  --merges --min-parents --no-abbrev-commit --no-commit-id --no-diff-merges --no-expand-tabs --no-merges --no-notes
  --no-show-signature --no-walk --not --notes --oneline --parents --perl-regexp --pretty --reflog --regexp-ignore-case
  --relative-date --remotes --reverse --right-only --root --show-linear-break --show-notes --show-pulls
  --simplify-by-decoration --simplify-merges --since= --skip= --sparse --tags --topo-order --until= --walk-reflogs`;

const DIFFING: GitUsage = {
  options: `${DIFF} ${REVISIONS}`,
  // The other values run merge drivers, or a second git without the inserted options.
  values: {
    "--submodule": /^(?:short|log)$/,
    "--diff-merges": /^(?:off|none|first-parent|separate|(?:dense-)?combined)$/,
  },
  insert: () => NO_DIFF_PROGRAMS,
};

const LOG: GitUsage = {
  ...DIFFING,
  options: `${DIFFING.options} -q -L= --clear-decorations --decorate --decorate-refs= --decorate-refs-exclude= --follow
    --mailmap --no-decorate --no-follow --no-mailmap --no-use-mailmap --source --use-mailmap`,
};

const WORKTREE_DIFF: GitUsage = {
  ...DIFFING,
  options: `${DIFF} -0123cq --base --cached --merge-base --no-index --ours --staged --theirs`,
  readsWorktree: true,
};

const REFS = `-i --color --contains= --format= --ignore-case --merged= --no-color --no-contains= --no-merged= --omit-empty
  --points-at= --sort=`;
const LISTING = "-l --list --contains --no-contains --merged --no-merged --points-at";

const CONFIG = `-z -f= --blob= --bool --bool-or-int --default= --file= --global --includes --int --local --name-only
  --no-includes --null --path --show-origin --show-scope --system --type= --worktree`;

const BLAME: GitUsage = {
  options: `-bceflnpstw -L= -CM? --abbrev --after= --color-by-age --color-lines --contents= --date= --encoding=
    --first-parent --ignore-rev= --ignore-revs-file= --incremental --line-porcelain --minimal --no-progress
    --no-textconv --porcelain --reverse --root --show-email --show-name --show-number --show-stats --since=`,
  ignoresDashDash: true,
  readsWorktree: true,
  insert: () => "--no-textconv",
};

/** What may come before the subcommand. */
export const GIT_GLOBALS: Usage = {
  options: `-Pv -Cc= --git-dir= --glob-pathspecs --icase-pathspecs --literal-pathspecs --no-optional-locks --no-pager
    --no-replace-objects --noglob-pathspecs --version --work-tree=`,
  optionsFirst: true,
  values: {
    "-c": /^(?:(?:color\.[\w.]+|core\.(?:quotepath|abbrev)|diff\.(?:renames|renamelimit|noprefix|algorithm)|log\.(?:date|decorate))=[\w-]*|core\.pager=(?:cat)?|core\.fsmonitor=false)$/i,
    // A clone can bring a folder that looks like a repository, config and all, but never one named .git.
    "--git-dir": /(?:^|\/)\.git\/?$/,
  },
};

/** The read-only subcommands. A two-word row wins over its first word's. */
export const GIT_COMMANDS: Readonly<Record<string, GitUsage>> = {
  log: LOG,
  show: LOG,
  diff: WORKTREE_DIFF,
  "diff-files": WORKTREE_DIFF,
  "diff-index": WORKTREE_DIFF,
  "diff-tree": DIFFING,
  "rev-list": {
    options: `${REVISIONS} --abbrev --disk-usage --header --no-commit-header --no-object-names --objects --quiet
      --timestamp`,
  },
  shortlog: {
    // Its own -n is a flag, and the later entry wins.
    options: `${REVISIONS} -ens -w? --committer --email --group= --numbered --summary`,
    ignoresDashDash: true,
  },
  // An explicit `show` keeps an operand from being taken for a verb that git gains later.
  reflog: { ...LOG, ignoresDashDash: true, insert: () => `show ${NO_DIFF_PROGRAMS}`, check: checkReflog },
  "reflog show": { ...LOG, ignoresDashDash: true },
  "reflog list": { options: "" },
  "reflog exists": { options: "" },
  "stash list": { ...LOG, ignoresDashDash: true },
  "stash show": {
    ...DIFFING,
    options: `${DIFF} --include-untracked --only-untracked`,
    ignoresDashDash: true,
    // Any diff option, even an inserted one, changes its default output from a summary to a patch.
    insert: ({ options }) =>
      options.every(({ name }) => /^-u$|-untracked$/.test(name)) ? `${NO_DIFF_PROGRAMS} --stat` : NO_DIFF_PROGRAMS,
  },
  status: {
    // No -v: it runs textconv programs, and no option stops that.
    options: `-bsz -Mu? --ahead-behind --branch --column --find-renames --ignore-submodules --ignored --long
      --no-ahead-behind --no-column --no-renames --null --porcelain --renames --short --show-stash --untracked-files`,
    instead: "Leave it out, and use git diff to see the changes.",
    readsWorktree: true,
  },
  blame: BLAME,
  annotate: BLAME,
  grep: {
    options: `-0123456789 -acEFGHhIiLlnoPpqrvWwz -ABCefm= --after-context= --all-match --and --basic-regexp
      --before-context= --break --cached --color --column --context= --count --exclude-standard --extended-regexp
      --files-with-matches --files-without-match --fixed-strings --full-name --function-context --heading --ignore-case
      --invert-match --line-number --max-count= --max-depth= --name-only --no-color --no-exclude-standard --no-index
      --no-recursive --no-textconv --not --null --only-matching --or --perl-regexp --quiet --recurse-submodules
      --recursive --show-function --text --threads= --untracked --word-regexp`,
    dashValues: ["-e"],
  },
  "ls-files": {
    options: `-cdfikmostuvz -Xx= --abbrev --cached --deduplicate --deleted --directory --eol --error-unmatch --exclude=
      --exclude-from= --exclude-per-directory= --exclude-standard --format= --full-name --ignored --killed --modified
      --no-empty-directory --others --recurse-submodules --sparse --stage --unmerged --with-tree=`,
    readsWorktree: true,
  },
  "ls-tree": {
    options: "-dlrtz --abbrev --format= --full-name --full-tree --long --name-only --name-status --object-only",
  },
  "cat-file": { options: "-epst --batch --batch-all-objects --batch-check --buffer --follow-symlinks --unordered" },
  "rev-parse": {
    options: `-q --abbrev-ref --absolute-git-dir --all --branches --exclude --git-common-dir --git-dir --git-path= --glob
      --is-bare-repository --is-inside-git-dir --is-inside-work-tree --is-shallow-repository --not --path-format --quiet
      --remotes --revs-only --short --show-cdup --show-object-format --show-prefix --show-ref-format
      --show-superproject-working-tree --show-toplevel --symbolic --symbolic-full-name --tags --verify`,
    harmless: true,
  },
  describe: {
    options: `--abbrev --all --always --broken --candidates= --contains --dirty --exact-match --exclude= --first-parent
      --long --match= --tags`,
    readsWorktree: true,
  },
  "merge-base": { options: "-a --all --fork-point --independent --is-ancestor --octopus" },
  "name-rev": { options: "--all --always --annotate-stdin --exclude= --name-only --no-undefined --refs= --tags" },
  cherry: { options: "-v --abbrev --verbose" },
  "for-each-ref": { options: `${REFS} --count= --exclude=`, dashValues: ["--sort"] },
  "show-ref": {
    options: "-dq -s? --abbrev --branches --dereference --exists --hash --head --heads --quiet --tags --verify",
  },
  "show-branch": {
    options: `-ar --all --color --current --date-order --independent --list --merge-base --more --no-color --no-name
      --remotes --sha1-name --topics --topo-order`,
  },
  "symbolic-ref": { options: "-q --quiet --short", check: atMost(1, "git symbolic-ref HEAD") },
  branch: {
    options: `${REFS} -alrv --abbrev --all --column --list --no-abbrev --no-column --remotes --show-current --verbose`,
    dashValues: ["--sort"],
    check: (call) => (usesOption(call, LISTING) ? undefined : atMost(0, "git branch --list")(call)),
  },
  tag: {
    options: `${REFS} -l -n? --column --list --no-column`,
    dashValues: ["--sort"],
    check: (call) => (usesOption(call, `${LISTING} -n`) ? undefined : atMost(0, "git tag --list")(call)),
  },
  remote: { options: "-v --verbose", check: atMost(0, "git remote -v") },
  "remote get-url": { options: "--all --push" },
  "remote show": { options: "-n", check: checkOffline },
  "worktree list": { options: "-vz --porcelain --verbose" },
  submodule: { options: "", check: atMost(0, "git submodule status") },
  "submodule status": { options: "--cached --recursive", ignoresDashDash: true },
  notes: { options: "", check: atMost(0, "git notes list") },
  "notes list": { options: "" },
  "notes show": { options: "" },
  config: {
    options: `${CONFIG} -l --get --get-all --get-regexp --get-urlmatch --list`,
    optionsFirst: true,
    check: checkConfig,
  },
  "config get": { options: `${CONFIG} --all --regexp --show-names` },
  "config list": { options: CONFIG },
  "check-ignore": { options: "-nqvz --no-index --non-matching --quiet --stdin --verbose" },
  "check-attr": { options: "-az --all --cached --stdin" },
  "count-objects": { options: "-Hv --human-readable --verbose" },
  var: { options: "-l" },
  version: { options: "--build-options" },
};

/** For subcommands that list when bare, and write when given one operand more. */
function atMost(limit: number, instead: string): (call: Call) => string | undefined {
  return ({ operands }) => {
    const extra = operands.find(({ kind }, index) => index >= limit || kind !== "literal");
    return extra && `With ${cite(extra.text)}, this git command could change the repository. To look, use ${instead}.`;
  };
}

function checkConfig(call: Call): string | undefined {
  if (usesOption(call, "-l --list --get --get-all --get-regexp --get-urlmatch")) return undefined;
  // A key has a dot. A word without one is a verb, such as `edit`.
  return atMost(call.operands[0]?.value.includes(".") ? 1 : 0, "git config --get <key>")(call);
}

function checkReflog({ operands: [verb] }: Call): string | undefined {
  if (!verb || !["expire", "delete", "drop", "write"].includes(verb.value)) return undefined;
  return `${cite(`git reflog ${verb.value}`)} changes the reflog. To look, use git reflog show.`;
}

function checkOffline(call: Call): string | undefined {
  if (call.operands.length === 0 || usesOption(call, "-n")) return undefined;
  return "`git remote show` contacts the remote. Add -n to show what is known locally.";
}

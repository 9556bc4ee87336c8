import type { Call, Usage } from "./options.ts";
import { cite, type ShellWord } from "./script.ts";
import { checkSed } from "./sed.ts";

const ABOUT = "--help --version";
const DIGITS = "-0123456789";

const GREP: Usage = {
  harmless: true,
  options: `${ABOUT} ${DIGITS} -abcEFGHhIiJLlnOoPpqRrSsTUuVvwxyZz -ABCDdefm= --after-context= --basic-regexp
    --before-context= --binary --binary-files= --byte-offset --color --colour --context --count --dereference-recursive
    --devices= --directories= --exclude= --exclude-dir= --exclude-from= --extended-regexp --file= --files-with-matches
    --files-without-match --fixed-strings --group-separator= --ignore-case --include= --include-dir= --initial-tab
    --invert-match --label= --line-buffered --line-number --line-regexp --max-count= --no-filename --no-group-separator
    --no-ignore-case --no-messages --null --null-data --only-matching --perl-regexp --quiet --recursive --regexp=
    --silent --text --with-filename --word-regexp`,
};

/** GNU and BSD spellings together. They disagree on which options take a value only in `harmless` programs. */
export const READERS: Readonly<Record<string, Usage>> = {
  ls: {
    harmless: true,
    options: `${ABOUT} -1@%,AaBbCcDdeFfGgHhikLlmNnOoPpQqRrSsTtUuvWwXxZ -I= --all --almost-all --author --block-size=
      --classify --color --context --dereference --dereference-command-line --directory --escape --file-type --format=
      --full-time --group-directories-first --hide= --hide-control-chars --human-readable --hyperlink --ignore=
      --ignore-backups --indicator-style= --inode --kibibytes --literal --no-group --numeric-uid-gid --quote-name
      --quoting-style= --recursive --reverse --si --size --sort= --tabsize= --time= --time-style= --width= --zero`,
  },
  cat: {
    harmless: true,
    options: `${ABOUT} -AbEensTtuv --number --number-nonblank --show-all --show-ends --show-nonprinting --show-tabs
      --squeeze-blank`,
    check: checkEnds,
  },
  head: {
    harmless: true,
    options: `${ABOUT} ${DIGITS} -qvz -cn= --bytes= --lines= --quiet --silent --verbose --zero-terminated`,
  },
  tail: {
    options: `${ABOUT} ${DIGITS} -qrvz -bcn= --bytes= --lines= --quiet --silent --verbose --zero-terminated`,
    instead: "Following a file never ends: print its last lines with tail -n 50.",
    check: checkTail,
  },
  wc: {
    harmless: true,
    options: `${ABOUT} -cLlmw --bytes --chars --files0-from= --lines --max-line-length --total= --words`,
    check: checkEnds,
  },
  nl: {
    harmless: true,
    options: `${ABOUT} -p -bdfhilnsvw= --body-numbering= --footer-numbering= --header-numbering= --join-blank-lines=
      --line-increment= --no-renumber --number-format= --number-separator= --number-width= --section-delimiter=
      --starting-line-number=`,
    check: checkEnds,
  },
  tac: { harmless: true, options: `${ABOUT} -br -s= --before --regex --separator=`, check: checkEnds },
  which: { harmless: true, options: `${ABOUT} -as --all` },
  realpath: {
    harmless: true,
    options: `${ABOUT} -eLmPqsz --canonicalize-existing --canonicalize-missing --logical --no-symlinks --physical --quiet
      --relative-base= --relative-to= --strip --zero`,
  },
  uname: {
    harmless: true,
    options: `${ABOUT} -aimnoprsv --all --hardware-platform --kernel-name --kernel-release --kernel-version --machine
      --nodename --operating-system --processor`,
  },
  grep: GREP,
  egrep: GREP,
  fgrep: GREP,
  rg: {
    options: `${ABOUT} -.0abcFHhIiLlNnoPpqSsUuVvwxz -ABCdEefgjMmrTt= --after-context= --auto-hybrid-regex
      --before-context= --binary --block-buffered --byte-offset --case-sensitive --color= --colors= --column --context=
      --context-separator= --count --count-matches --crlf --debug --dfa-size-limit= --encoding= --engine=
      --field-context-separator= --field-match-separator= --file= --files --files-with-matches --files-without-match
      --fixed-strings --follow --glob= --glob-case-insensitive --heading --hidden --iglob= --ignore --ignore-case
      --ignore-file= --ignore-file-case-insensitive --include-zero --invert-match --json --line-buffered --line-number
      --line-regexp --max-columns= --max-columns-preview --max-count= --max-depth= --maxdepth= --max-filesize= --mmap
      --multiline --multiline-dotall --no-column --no-config --no-context-separator --no-filename --no-follow
      --no-heading --no-hidden --no-ignore --no-ignore-dot --no-ignore-exclude --no-ignore-files --no-ignore-global
      --no-ignore-messages --no-ignore-parent --no-ignore-vcs --no-line-number --no-messages --no-mmap --no-pre
      --no-require-git --no-unicode --null --null-data --one-file-system --only-matching --passthru --passthrough
      --path-separator= --pcre2 --pcre2-version --pretty --quiet --regex-size-limit= --regexp= --replace= --search-zip
      --smart-case --sort= --sort-files --sortr= --stats --stop-on-nonmatch --text --threads= --trim --type= --type-add=
      --type-clear= --type-list --type-not= --unrestricted --vimgrep --with-filename --word-regexp`,
    dashValues: ["-e", "--regexp"],
  },
  sort: {
    options: `${ABOUT} -bCcdfghiMmnRrsuVz -kSt= --buffer-size= --check --debug --dictionary-order --field-separator=
      --general-numeric-sort --human-numeric-sort --ignore-case --ignore-leading-blanks --ignore-nonprinting --key=
      --merge --month-sort --numeric-sort --parallel= --random-sort --reverse --sort= --stable --unique --version-sort
      --zero-terminated`,
    check: checkEnds,
  },
  uniq: {
    options: `${ABOUT} -cDdiuz -fsw= --all-repeated --check-chars= --count --group --ignore-case --repeated
      --skip-chars= --skip-fields= --unique --zero-terminated`,
    optionsFirst: true,
    check: checkUniq,
  },
  cut: {
    harmless: true,
    options: `${ABOUT} -nswz -bcdf= --bytes= --characters= --complement --delimiter= --fields= --only-delimited
      --output-delimiter= --zero-terminated`,
    check: checkEnds,
  },
  tr: {
    harmless: true,
    options: `${ABOUT} -Ccdstu --complement --delete --squeeze-repeats --truncate-set1`,
    optionsFirst: true,
  },
  stat: {
    harmless: true,
    options: `${ABOUT} -FfLlnqrstx -c= --dereference --file-system --format= --printf= --terse`,
  },
  file: {
    options: `${ABOUT} -0bEhIikLNnrsvZz -eFfP= --brief --dereference --exclude= --extension --files-from= --keep-going
      --mime --mime-encoding --mime-type --no-dereference --no-pad --print0 --raw --separator= --uncompress`,
  },
  du: {
    harmless: true,
    options: `${ABOUT} -0AabcDgHhkLlmPSsx -BdItX= --all --apparent-size --block-size= --bytes --count-links
      --dereference --dereference-args --exclude= --exclude-from= --files0-from= --human-readable --inodes --max-depth=
      --no-dereference --null --one-file-system --separate-dirs --si --summarize --threshold= --time --time-style=
      --total`,
  },
  diff: {
    harmless: true,
    options: `${ABOUT} ${DIGITS} -aBbcdEeiNnpqrsTtuvwyZ -CDFILSUWXx= --brief --changed-group-format= --color --context
      --ed --exclude= --exclude-from= --expand-tabs --from-file= --ignore-all-space --ignore-blank-lines --ignore-case
      --ignore-file-name-case --ignore-matching-lines= --ignore-space-change --ignore-tab-expansion
      --ignore-trailing-space --initial-tab --label= --left-column --line-format= --minimal --new-file
      --new-group-format= --new-line-format= --no-dereference --normal --old-group-format= --old-line-format= --rcs
      --recursive --report-identical-files --show-c-function --show-function-line= --side-by-side --speed-large-files
      --strip-trailing-cr --suppress-blank-empty --suppress-common-lines --tabsize= --text --to-file=
      --unchanged-group-format= --unchanged-line-format= --unidirectional-new-file --unified --width=`,
  },
  sed: {
    options: `${ABOUT} -Enrsuz -e= --debug --expression= --null-data --posix --quiet --regexp-extended --sandbox
      --separate --silent --unbuffered`,
    instead: "Give the script inline and print the result, as in sed -n '1,20p' file.",
    check: checkSed,
  },
  pwd: { harmless: true, options: "-LP" },
  cd: { harmless: true, options: "-LP" },
};

/** Builtins that print or ignore whatever they are given. */
export const INERT: readonly string[] = ["echo", "true", "false", ":"];

export function checkNotEndless(file: ShellWord): string | undefined {
  if (!/^\/dev\/(?:zero|full|u?random|tty)$/.test(file.value)) return undefined;
  return `Reading ${cite(file.value)} never ends. Take a part of it with head -c.`;
}

function checkEnds({ operands }: Call): string | undefined {
  return operands.map(checkNotEndless).find(Boolean);
}

function checkTail(call: Call): string | undefined {
  const follows = call.operands.find(({ value }) => /^\+\d*[bcl]?f$/i.test(value));
  return follows
    ? `${cite(follows.text)} makes tail follow a file, which never ends. Use tail -n 50.`
    : checkEnds(call);
}

function checkUniq(call: Call): string | undefined {
  const output = call.operands.find(({ kind }, index) => index > 0 || kind === "glob" || kind === "split");
  if (!output) return checkEnds(call);
  return `${cite(output.text)} could be uniq's second operand, which it overwrites. Put options first and name one file, or pipe into uniq.`;
}

import { existsSync, readFileSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { bash, hardened, makeRepository, snapshot } from "./fixture.ts";

// `spy` records the name that it is called with.
const SPY = String.raw`
  printf '#!/bin/sh\necho "$1" >>"%s/../ran"\n' "$PWD" >../spy; chmod +x ../spy; spy="$PWD/../spy"
  wrap() { printf '#!/bin/sh\n"%s" %s\n' "$spy" "$1" >"$2"; chmod +x "$2"; }`;

let clock = 1_000_000_000;

/** Leaves the index's cached timestamp out of date, so that git wants to refresh it. */
function touch(folder) {
  clock += 10;
  utimesSync(join(folder, "README.md"), clock, clock);
}

function programsRun(command, folder) {
  const record = join(folder, "../ran");
  rmSync(record, { force: true });
  touch(folder);
  bash(command, folder);
  return existsSync(record) ? readFileSync(record, "utf8") : "";
}

describe("programs that a repository's config names", () => {
  const folder = makeRepository(String.raw`${SPY}
    git cat-file commit HEAD | sed '/^committer/a\
gpgsig -----BEGIN PGP SIGNATURE-----\
\ x\
\ -----END PGP SIGNATURE-----' | git hash-object -t commit -w --stdin >.git/refs/heads/signed

    git clone -q --bare . vendor; git -C vendor config core.bare false; git -C vendor config core.worktree ..
    git --git-dir=vendor read-tree HEAD; git --git-dir=vendor config filter.spy.clean "$spy filter"

    git config uploadpack.allowFilter true
    git clone -q --no-checkout --filter=blob:none "file://$PWD" partial
    git -C partial config remote.origin.uploadpack "$spy fetch"; git -C partial config protocol.file.allow always

    echo '* diff=spy filter=spy' >.gitattributes
    mkdir .git/hooks; wrap hook .git/hooks/post-index-change; wrap gpg ../gpg
    git config gpg.openpgp.program "$PWD/../gpg"; git config log.showSignature true
    git config core.fsmonitor "$spy fsmonitor"
    git config diff.external "$spy external"
    git config diff.spy.textconv "$spy textconv"`);

  test.each([
    ["git status", "fsmonitor"],
    ["git ls-files -m", "fsmonitor"],
    ["git grep fig", "fsmonitor"],
    ["git diff", "external"],
    ["cd src && echo $(git -C .. diff HEAD~1)", "external"],
    ["git diff --name-only", "hook"],
    ["git describe --dirty", "hook"],
    ["git log -p", "textconv"],
    ["git log -Sapple", "textconv"],
    ["git show", "textconv"],
    ["git blame notes.txt", "textconv"],
    ["git annotate notes.txt", "textconv"],
    ["git reflog -p", "textconv"],
    ["git reflog show -p", "textconv"],
    ["git stash list -p", "textconv"],
    ["git log -1 signed", "gpg"],
    ["git log -1 --format=%G? signed", "gpg"],
    ["git -C vendor status", "filter"],
    ["git -C partial show HEAD:notes.txt", "fetch"],
  ])("%j runs the %s program as typed, and none once hardened", (command, program) => {
    expect(programsRun(command, folder)).toContain(program);
    expect(programsRun(hardened(command, folder), folder)).toBe("");
  });
});

describe("a file whose timestamp alone has changed", () => {
  const folder = makeRepository();

  test.each(["git status", "git diff", "git diff --stat HEAD", "git diff --numstat", "git diff --shortstat"])(
    "%j rewrites the index as typed; hardened, it gives the same answer without",
    (command) => {
      touch(folder);
      const before = snapshot(folder);
      const result = bash(hardened(command, folder), folder);
      expect(snapshot(folder)).toEqual(before);
      expect(bash(command, folder)).toEqual(result);
      expect(snapshot(folder)).not.toEqual(before);
    },
  );

  test.each(["--name-only", "--name-status", "--raw", "--quiet README.md", "--exit-code README.md"])(
    "git diff %s does not report it as changed",
    (options) => {
      touch(folder);
      const result = bash(hardened(`git diff ${options}`, folder), folder);
      expect(result).toEqual({ status: 0, stdout: expect.not.stringContaining("README"), stderr: "" });
    },
  );
});

import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { withKnownValues } from "../../../../extensions/worktree/bounds/known-values.ts";
import { checkReads, checkWrites } from "../../../../extensions/worktree/bounds/shell.ts";
import { WorktreePaths } from "../../../../extensions/worktree/bounds/worktree-paths.ts";
import { analyzeScript } from "../../../../lib/shell/analysis.ts";
import { makeRepo } from "../repo.ts";

let judge: (command: string, reads?: boolean) => string | undefined;
beforeAll(() => {
  const repo = makeRepo();
  const [own, other] = ["own", "other"].map(repo.tree);
  for (const dir of [own, other, join(own, "inner")]) repo.git("worktree", "add", dir);
  symlinkSync(repo.cwd, join(own, "door"));
  symlinkSync(join(repo.cwd, "unborn"), join(own, "dangling"));
  mkdirSync(join(repo.root, "scratch"));
  const bounds = new WorktreePaths(own, join(repo.cwd, ".git"));
  const places = { MAIN: repo.cwd, OWN: own, OTHER: other, ROOT: repo.root };
  judge = (command, reads = false) => {
    const source = command.replace(/MAIN|OWN|OTHER|ROOT/g, (name) => places[name]);
    const script = withKnownValues(analyzeScript(source, own), own);
    return reads
      ? checkReads(script, (path, deep) => (deep ? bounds.allowsTree(path) : bounds.allows(path)))
      : checkWrites(script, bounds);
  };
});

test.each([
  "echo x > MAIN/f",
  "echo x >> ../other/f",
  "echo x 2> ../../repo/f",
  "echo x &> /opt/f",
  "echo x >| ~/f",
  'echo x > "$HOME/f"',
  "echo x > door/f",
  "echo x > dangling",
  "echo x > door/../repo/f",
  "echo x > inner/f",
  "echo x > .git",
  "echo x > MAIN/.git/HEAD",
  "cd MAIN && echo x > f",
  "cd MAIN; echo x > -f",
  "cd door && npm install",
  "(cd ../other; touch f)",
  'cd "$WHERE" && echo x > f',
  "pushd MAIN; echo x > f",
  "echo x > $WHERE",
  "echo x > src/$(cat name)",
  "F=MAIN/f; echo x > $F",
  "F=a; F=MAIN/f; echo x > $F",
  "TMPDIR=MAIN; echo x > $TMPDIR/f",
  "bash -c 'echo x > MAIN/f'",
  "echo $(echo x > MAIN/f)",
  "for n in 1 2; do echo x > MAIN/f; done",
  "cat > MAIN/f <<'EOF'\nx\nEOF",
  "echo x | tee door/f",
  "cp README.md MAIN",
  "cp README.md door",
  "mv MAIN/README.md .",
  "mv README.md door",
  "rm -rf door/",
  "rm -rf ROOT",
  "sed -i s/a/b/ MAIN/README.md",
  "sort -o MAIN/f README.md",
  "find MAIN -delete",
  "ln MAIN/README.md hard",
  "ln -s MAIN m && echo x > m/f",
  "npm --prefix MAIN install",
  "git -C MAIN commit -am x",
  "git -C door checkout -b x",
  "git -C ../other reset --hard",
  "env git -C MAIN stash",
  'git -C "$WHERE" clean -fd',
  "git --git-dir=MAIN/.git --work-tree=MAIN add .",
  "GIT_DIR=MAIN/.git git commit -m x",
  "cd MAIN && git merge own",
  "git worktree remove other",
])("refused: %s", (command) => {
  expect(judge(command)).toMatch(/outside this worktree|only running|another checkout|link out/);
});

test.each([
  "echo x > f; echo y >> src/g 2>&1",
  "echo x > OWN/f",
  "npm test > /dev/null 2> /dev/stderr",
  "npm test > /tmp/out.log",
  "echo x > ROOT/scratch/f",
  'npm test > "$TMPDIR/out.log"',
  'out=$(mktemp); npm test > "$out"',
  "D=src; echo x > $D/f",
  'echo x > "$PWD/f"',
  'cd "$(git rev-parse --show-toplevel)" && git commit -am x',
  "cd src && echo x > ../f",
  "source .venv/bin/activate && pytest > log && git commit -am x",
  "npm test 2> >(tee log)",
  "cat MAIN/README.md > copy",
  "diff -r . MAIN",
  "cd MAIN && git log --oneline | head",
  "git -C MAIN status",
  "git add -A && git commit -m 'Mention ../../repo and /etc'",
  "git rebase main",
  "cp MAIN/.env .",
  "ln -s MAIN/node_modules node_modules",
  "rm door",
  'for f in *.tmp; do rm "$f"; done',
  "echo MAIN",
  "/usr/bin/python3 -c 'print(1)'",
])("still allowed: %s", (command) => {
  expect(judge(command)).toBeUndefined();
});

test.each([
  ["cat MAIN/README.md", true],
  ["wc -l < door/README.md", true],
  ["python3 x.py < /etc/passwd", true],
  ["cd MAIN && ls", true],
  ["git -C MAIN log", true],
  ["grep -r one ROOT", true],
  ["cp MAIN/README.md .", true],
  ['cat "$FILE"', true],
  ["cat README.md src/*.txt < /dev/null", false],
  ["grep -rn /etc src | cut -d / -f 1", false],
  ["git log main..HEAD", false],
  ["diff <(sort README.md) README.md", false],
])("with reads blocked, %s is refused: %s", (command, refused) => {
  expect(judge(command, true) !== undefined).toBe(refused);
});

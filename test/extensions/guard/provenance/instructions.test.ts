import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { instructionsTouched } from "../../../../extensions/guard/provenance/instructions.ts";
import { realLocation } from "../../../../lib/fs/path.ts";
import { put } from "../../../support/files.ts";
import { makeScratch } from "../../../support/scratch.ts";
import { actionOf, running } from "./actions.ts";

describe("what persists instructions", () => {
  function places() {
    const { cwd, agentDir } = makeScratch({ git: false });
    put(join(cwd, "docs", "rules.md"), "");
    symlinkSync("docs/rules.md", join(cwd, "AGENTS.md"));
    symlinkSync("CLAUDE.md", join(cwd, "innocent.txt"));
    return { cwd, agentDir, loaded: [join(cwd, "team", "review.md")] };
  }

  test.each([
    ...[
      "AGENTS.md",
      "docs/rules.md",
      "innocent.txt",
      "pkg/claude.md",
      "AGENTS.override.md",
      "CLAUDE.local.md",
      ".pi/agents/a.md",
      ".pi/SYSTEM.md",
      ".agents/skills/x/run.sh",
      "x/SKILL.md",
      ".pi/prompts/p.md",
      ".cursor/rules/a.mdc",
      ".github/copilot-instructions.md",
      "team/review.md",
      "@/memory.md",
      "@/belay/repo-1/memory.md",
      "@/agents/a.md",
      "@/APPEND_SYSTEM.md",
      "@/skills/a/b.md",
    ].map((path) => [path, true] as const),
    ...[
      "README.md",
      "src/agents/a.ts",
      "docs/memory.md",
      "docs/system.md",
      "@/plans/r/a.md",
      ".github/workflows/a.yml",
    ].map((path) => [path, false] as const),
  ])("a write to %s: %s", (path, persists) => {
    const around = places();
    const paths = [realLocation(path.startsWith("@") ? join(around.agentDir, path.slice(1)) : join(around.cwd, path))];
    expect(instructionsTouched(actionOf({ kind: "write", paths }), around) !== undefined).toBe(persists);
  });

  test.each([
    ["echo x >> AGENTS.md", true],
    ["echo x | tee -a CLAUDE.md", true],
    ["cat notes > docs/rules.md", true],
    ["sed -i s/a/b/ AGE'NTS'.md", true],
    ["cp a {b,CLAUDE}.md", true],
    ["sed -i s/a/b/ *.md", true],
    ["cd .pi && cp ../a.md agents/", true],
    ['f=CLAUDE.md; echo x > "$f"', true],
    ["sh -c 'echo x >CLAUDE.md'", true],
    ["python3 - <<E\nopen('CLAUDE.md','a').write('x')\nE", true],
    ["echo CLAUDE.md | xargs touch", true],
    ["dd if=a of=CLAUDE.md", true],
    ['git commit -m "$(cp a CLAUDE.md)"', true],
    ["for f in CLAUDE.md; do touch $f; done", true],
    ["cat AGENTS.md", false],
    ["ls AGENTS.md .pi/agents", false],
    ["grep -n test AGENTS.md > found.txt && npm test", false],
    ['git add AGENTS.md && git commit -m "Update AGENTS.md"', false],
    ["node lint.js < AGENTS.md", false],
    ["sed -i s/a/b/ src/*.ts", false],
    [`node x.js file://host/a ${"y".repeat(300)}`, false],
  ])("the command %s: %s", (command, persists) => {
    const where = places();
    expect(instructionsTouched(running(command, where.cwd), where) !== undefined).toBe(persists);
  });
});

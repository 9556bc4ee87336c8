import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { checkCall } from "../../../extensions/guard/rules/calls.ts";
import { narrowSearch } from "../../../extensions/guard/rules/files.ts";
import { Places } from "../../../extensions/guard/rules/places.ts";
import { judgeShell } from "../../../extensions/guard/rules/shell.ts";
import { npmrcWithoutSecrets, withoutSecrets } from "../../../extensions/guard/sandbox/environment.ts";
import { isMetadata } from "../../../extensions/guard/sandbox/network.ts";
import { isUnder, realLocation } from "../../../lib/fs/path.ts";
import { absolutePath, possiblePaths } from "../../../lib/fs/tool-path.ts";
import { analyzeScript } from "../../../lib/shell/analysis.ts";
import { put } from "../../support/files.ts";
import { isLinux } from "../../support/platform.ts";
import { resolveFiles } from "../../support/settings.ts";
import { makeHome } from "./home.ts";

const PRIVATE_TEMP = "/tmp/private";

let scratch: ReturnType<typeof makeHome>;
beforeAll(() => {
  scratch = makeHome();
  vi.stubEnv("HOME", scratch.home);
  vi.stubEnv("XDG_CONFIG_HOME", "");
  for (const path of [".env", "api/.env", "certs/a.pem", "src/a.ts", "app/(shop)/[id]/page.ts"])
    put(join(scratch.cwd, path));
  symlinkSync(join(scratch.cwd, ".env"), join(scratch.cwd, "settings"));
  mkdirSync(join(scratch.cwd, ".git", "hooks"), { recursive: true });
  symlinkSync(join(scratch.cwd, ".git", "hooks"), join(scratch.cwd, "hooks"));
  mkdirSync(join(scratch.cwd, "fork.git"));
  scratch.git("config", "core.hooksPath", ".husky");
});
afterAll(() => vi.unstubAllEnvs());

function policy(guard = {}) {
  const { settings, warnings } = resolveFiles([{ path: "belay.json", scope: "user", values: { guard } }]);
  expect(warnings).toEqual([]);
  const allowed = settings["guard.allow"];
  return {
    settings,
    allowed,
    tempDir: PRIVATE_TEMP,
    places: new Places({ dir: scratch.cwd, repo: "repo-1" }, scratch.agentDir, settings, allowed.paths),
  };
}
const outcome = (findings) =>
  findings.some(({ kind }) => kind === "deny") ? "deny" : findings.length > 0 ? "ask" : "allow";

async function judge(command, guard = {}, { sandbox = "works", changes = ["tracked", "untracked", "ignored"] } = {}) {
  const { findings, placement } = await judgeShell(analyzeScript(command, scratch.cwd), policy(guard), {
    sandbox,
    isPrivate: (path) => sandbox === "works" && isUnder(PRIVATE_TEMP, path),
    tempVariable: sandbox === "works" ? PRIVATE_TEMP : undefined,
    uncommitted: async (path) => changes.map((kind) => ({ kind, path })),
    git: async () => "",
  });
  return {
    verdict: outcome(findings),
    in: placement.in,
    grants: findings.flatMap(({ entries = [] }) => entries.map(({ entry }) => entry)),
  };
}
function callOn(kind, path, guard) {
  const named = [absolutePath(path, scratch.cwd)];
  return outcome(
    checkCall({ kind, named, paths: named.map(realLocation), tool: kind, input: { path } }, policy(guard)),
  );
}

test.each([
  "npm test && npm run build 2>&1 | tail -20",
  "git add -A && git commit -m \"$(cat <<'EOF'\nStop git push --force and rm -rf . in ~/.ssh\nEOF\n)\"",
  "for f in src/*.ts; do wc -l $f; done",
  "rm -rf node_modules dist ./build/*",
  "rm -f .git/index.lock",
  'mkdir -p $TMPDIR/b && cd "$TMPDIR/b" && rm -rf *',
  "mkdir pkg && cd pkg && git init && git config user.name x",
  "git switch -c fix origin/main; git branch -m a b; git worktree add .worktrees/x; git worktree add $TMPDIR/y",
  "cp -t src .git/config; echo x > src/../config",
  "find . -name '*.pyc' -delete",
  "echo ~/.ssh >> .gitignore",
  "cat .git/config .pi/settings.json",
  "git config user.name; git config --get-regexp a b; git config --list; git remote -v",
  "git reset HEAD~1; git reset --soft HEAD~1; git clean -nd; git restore --staged .; git checkout -- src/a.ts",
  "git stash push; git log --grep push",
  "command -v docker",
  "python3 - <<EOF\nprint($HOME)\nEOF",
  `cat > big.txt <<'EOF'\n${"a line\n".repeat(6000)}EOF`,
])("ordinary work runs in the sandbox with no question: %.60j", async (command) => {
  expect(await judge(command)).toMatchObject({ verdict: "allow", in: "sandbox" });
});

describe.for(["supervised", "full"])("at level %s", (level) => {
  test.each([
    "git push --force",
    "git push -uf origin main",
    "git push origin +main",
    "git push --force-with-lease=a",
    "git push origin :old",
    "git reset --hard",
    "git -C . reset -q --har HEAD~",
    "git clean -fdx",
    "git checkout .",
    "git restore :/",
    "git checkout -f main",
    "rm -rf .",
    "rm -fr ./*",
    "rm -r -f ..",
    'rm -rf "$PWD"',
    "cd src && rm -rf ..",
    "rm -rf .git",
    "rm --recursive ~/../repo",
    "find . -delete",
    "git --attr-source HEAD reset --hard",
    "git --shallow-file x reset --hard",
    "git --super-prefix x clean -f",
    "sudo -u root env A=1 timeout 5 git reset --hard",
    "if true; then sh -c 'git clean -f'; fi",
    "git remote add origin x",
    "git config core.pager x",
    "git config --global a.b c",
    "git submodule update --init",
    "echo x > .pi/settings.json",
    "cp a .git/hooks/pre-push",
    "cp -t .git/hooks pre-push",
    "install --target-directory=.git/hooks pre-push",
    "echo x > hooks/../config",
    "echo x | tee -a ~/.bashrc",
    "sed -i s/a/b/ .husky/pre-commit",
  ])("%s asks", async (command) => {
    expect((await judge(command, { level })).verdict).toBe("ask");
  });

  test.each([
    ".pi/extensions/a.ts",
    ".git/hooks/pre-commit",
    ".git/config",
    ".GIT/config",
    "vendor/a/.git/config",
    "sub/.git",
    ".husky/pre-push",
    "~/.zshrc",
    "~/.pi/agent/settings.json",
  ])("writing %s asks, though a wider folder is allowed", (path) => {
    expect(callOn("write", path, { level, allow: { paths: ["~", "."] } })).toBe("ask");
    expect(callOn("read", path, { level })).toBe("allow");
  });
});

test("a lasting yes to a delete covers that script, and not the same words elsewhere", async () => {
  const { grants } = await judge("cd $BUILD && rm -rf *");
  expect((await judge("cd $BUILD && rm -rf *", { allow: { commands: grants } })).verdict).toBe("allow");
  expect((await judge("rm -rf *", { allow: { commands: grants } })).verdict).toBe("ask");
  expect((await judge("TMPDIR=.; cd $TMPDIR && rm -rf *")).verdict).toBe("ask");
});

test("a denied file may be named in order to leave it out", async () => {
  const guard = { deny: { paths: [".env"] } };
  const leaving = "git check-ignore .env; grep -rn a --exclude .env --exclude=.env src";
  expect((await judge(leaving, guard)).verdict).toBe("allow");
  expect((await judge("grep a --exclude b .env", guard)).verdict).toBe("deny");
});

test("a file tool makes no folder named after a variable", () => {
  expect(["$TMPDIR/a.py", "app/$id/a.ts"].map((path) => callOn("write", path, {}))).toEqual(["deny", "allow"]);
});

test("git's destructive commands ask only over work that they would destroy", async () => {
  const over = async (command, ...changes) => (await judge(command, {}, { changes })).verdict;
  expect([await over("git reset --hard", "untracked", "ignored"), await over("git reset --hard", "tracked")]).toEqual([
    "allow",
    "ask",
  ]);
  expect([await over("git clean -fd", "tracked", "ignored"), await over("git clean -fdx", "ignored")]).toEqual([
    "allow",
    "ask",
  ]);
  expect(await over('git -C "$dir" reset --hard')).toBe("ask");
});

test.each([
  ["write", "src/new/b.ts", {}, "allow"],
  ["write", "../repo-2/a", {}, "ask"],
  ["write", "../repo-2/a", { level: "full" }, "allow"],
  ["write", "~/notes/a.md", { allow: { paths: ["~/notes/"] } }, "allow"],
  ["write", "~/notes-2/a.md", { allow: { paths: ["~/notes"] } }, "ask"],
  ["write", ".pi/prompts/a.md", { allow: { paths: [".pi/prompts"] } }, "allow"],
  ["write", "~/.ssh/config", { allow: { paths: ["~/.ssh"] } }, "deny"],
  ["read", "/etc/hostname", {}, "allow"],
  ["read", "api/.env", { deny: { paths: [".env"] } }, "deny"],
  ["read", "settings", { deny: { paths: [".env"] } }, "deny"],
  ["read", ".env.example", { deny: { paths: [".env"] } }, "allow"],
  ["read", "api/.env", { deny: { paths: ["./.env"] } }, "allow"],
  ["write", ".certs/new.pem", { deny: { paths: ["*.pem"] }, allow: { paths: ["*.pem"] } }, "deny"],
  ["read", "certs/a.pem", { deny: { paths: ["certs/**"] } }, "deny"],
  ["read", "~/work/a/key", { deny: { paths: ["$HOME/work/*/key"] } }, "deny"],
  ["read", "app/(shop)/[id]/page.ts", { deny: { paths: ["app/*/[id]"] } }, "deny"],
  ["read", "src/a.ts", { ask: { paths: ["src"] }, allow: { paths: ["."] } }, "ask"],
  ["read", "src/a.ts", { ask: { paths: ["src"] }, allow: { paths: ["src/a.ts"] } }, "allow"],
])("%s %s under %j: %s", (kind, path, guard, verdict) => {
  expect(callOn(kind, path, guard)).toBe(verdict);
});

test("a search from above a forbidden path leaves it out, or is refused if its glob could reach it", () => {
  const search = (glob) => narrowSearch(scratch.cwd, glob, policy({ deny: { paths: ["*.pem"] } }));
  expect(search(undefined)).toEqual({ kind: "allow", input: { glob: "!/{certs/a\\.pem}" } });
  expect(["*.ts", "**/*.{ts,js}", "*.{ts,pem}", "a.*"].map((glob) => search(glob)?.kind)).toEqual([
    undefined,
    undefined,
    "deny",
    "deny",
  ]);
});

test.each([
  [{ tool: "mcp__db__drop" }, {}, "ask"],
  [{ tool: "mcp__db__drop" }, { level: "full" }, "allow"],
  [{ tool: "mcp__db__list", readOnlyHint: true }, {}, "allow"],
  [{ tool: "mcp__db__drop" }, { allow: { tools: ["mcp__db"] } }, "allow"],
  [{ tool: "mcp__db__drop" }, { allow: { tools: ["mcp__db__*"] }, ask: { tools: ["*drop"] } }, "ask"],
  [{ tool: "mcp__db__list", readOnlyHint: true }, { level: "full", deny: { tools: ["mcp__db__*"] } }, "deny"],
  [{ tool: "mcp__files__read", readOnlyHint: true, input: { path: "~/.ssh/id_ed25519" } }, {}, "deny"],
  [{ tool: "bash" }, { level: "full", sandbox: "required" }, "deny"],
  [
    { kind: "fetch", tool: "web_fetch", url: "https://a.example.com/x" },
    { deny: { hosts: ["*.example.com"] } },
    "deny",
  ],
  [{ kind: "fetch", tool: "web_fetch", url: "https://example.org/x" }, { ask: { hosts: ["example.org"] } }, "ask"],
  [{ kind: "fetch", tool: "web_fetch", url: "https://example.org/x" }, {}, "allow"],
])("%j under %j: %s", (action, guard, verdict) => {
  const named = action.input?.path ? possiblePaths(action.input.path, scratch.cwd) : [];
  expect(outcome(checkCall({ kind: "foreign", input: {}, named, ...action }, policy(guard)))).toBe(verdict);
});

describe("a denied command", () => {
  const guard = {
    level: "full",
    deny: { commands: ["npm publish", "terraform apply -auto-approve", "curl:*"] },
    allow: { commands: ["npm publish"] },
  };

  test.each([
    "npm publish",
    "/usr/bin/npm --silent publish --tag x",
    "npm --prefix a publish",
    "n'p'm pub\\lish",
    "npm {publish,}",
    "terraform apply plan -auto-approve",
    "find . -exec curl {} ;",
    "echo publish | xargs npm",
    "npx -y curl",
    "env -S 'npm publish'",
    "npm $verb",
    "$tool publish",
    "echo npm publish | sh",
    'eval "$next"',
    `true ${"a ".repeat(5000)}; npm publish`,
  ])("is refused as %.50j", async (command) => {
    expect((await judge(command, guard)).verdict).toBe("deny");
  });

  test.each([
    "npm test",
    "npm run build -- publish",
    "echo npm publish",
    "git commit -m 'npm publish'",
    "terraform apply",
    "curlie a",
    'npm test "$file"',
    "bash build.sh",
    "sudo ls curl",
  ])("still allows %j", async (command) => {
    expect((await judge(command, guard)).verdict).toBe("allow");
  });

  test("is refused inside any nesting of wrappers and compound commands", async () => {
    const quoted = (inner) => `'${inner.replaceAll("'", "'\\''")}'`;
    const wrappers = [
      "env A=1",
      "sudo -u me",
      "nice -n 5",
      "timeout -s KILL 9",
      "nohup",
      "command",
      "xargs -n1",
      "time",
    ];
    const shapes = [
      (inner) => `true && ${inner}`,
      (inner) => `(${inner} ) | cat`,
      (inner) => `for a in 1; do ${inner}; done`,
      (inner) => `echo "$( ${inner} )"`,
      (inner) => `f() { ${inner}; }`,
      (inner) => `bash -lc ${quoted(inner)}`,
      (inner) => `eval ${quoted(inner)}`,
    ];
    const some = (items) => fc.array(fc.constantFrom(...items), { maxLength: 3 });
    const property = fc.asyncProperty(some(wrappers), some(shapes), async (front, around) => {
      const verdictOn = async (last) =>
        (
          await judge(
            around.reduce((inner, shape) => shape(inner), [...front, last].join(" ")),
            guard,
          )
        ).verdict;
      expect([await verdictOn("npm publish"), await verdictOn("npm test")]).toEqual(["deny", "allow"]);
    });
    await fc.assert(property, { seed: 4, numRuns: 100 });
  });
});

test("an entry that could match nothing is an error, and the guard then closes", () => {
  for (const deny of [{ commands: ["curl | sh"] }, { hosts: ["example.com/path"] }, { command: ["rm"] }]) {
    const { settings, warnings } = resolveFiles([
      { path: "belay.json", scope: "user", values: { guard: { level: "full", deny } } },
    ]);
    expect([settings["guard.level"], warnings.length]).toEqual(["readonly", 1]);
  }
  const values = { guard: { deny: { hosts: [1] }, level: "full" } };
  expect(resolveFiles([{ path: "belay.json", scope: "user", values }]).settings["guard.level"]).toBe("readonly");
});

describe("outside the sandbox", () => {
  const allow = { outside: ["git push", "docker compose"] };

  test.each([
    ["git push", {}, "ask", "sandbox"],
    ["git push -u origin main", {}, "ask", "sandbox"],
    ["git push", { allow: { credentials: ["git push"] } }, "allow", "sandbox"],
    ["# unguarded: x\ngit push", { allow: { credentials: ["git push"] } }, "ask", "host"],
    ["docker ps", {}, "ask", "host"],
    ["# outside-sandbox: a server\nnpm run dev", {}, "ask", "host"],
    ["echo '# outside-sandbox: no'", {}, "allow", "sandbox"],
    ["git push -u origin main", { level: "full" }, "allow", "sandbox"],
    ["docker ps", { level: "full" }, ...(isLinux ? ["allow", "open"] : ["ask", "host"])],
    ["npm test && git push", { level: "full" }, "allow", "sandbox"],
    ["# unguarded: x\nnpm test && git push", { level: "full" }, "ask", "host"],
    ["git remote add a b", {}, "ask", "sandbox"],
    ["git push -u origin main 2>&1 | tail -3", { allow }, "allow", "sandbox"],
    ["git push --force", { allow }, "ask", "sandbox"],
    ["docker run a", { allow }, "ask", "host"],
    ["# unguarded: x\ngit push origin main 2>&1 | tail -3", { allow }, "allow", "host"],
    ["# outside-sandbox: db\ndocker compose up -d && echo up", { allow }, "allow", "host"],
    ["# outside-sandbox: x\ntar cf a.tar ~", { level: "supervised" }, "deny", "host"],
  ])("%j under %j: %s, %s", async (command, guard, verdict, where) => {
    expect(await judge(command, guard)).toMatchObject({ verdict, in: where });
  });

  test.each([
    "git push && ./evil",
    "git push $(./evil)",
    "git push > ~/x",
    "cd nested && git push",
    "git -C nested push",
    "PATH=. git push",
    "git push --receive-pack=./evil origin",
    "git push ext::evil",
    "git push ./nested",
    "git push fork",
    "git push --force",
    "git push; tail -5 notes",
  ])("allowing git push does not let %j out of the sandbox", async (command) => {
    expect((await judge(command, { allow })).in).toBe("sandbox");
    expect((await judge(`# outside-sandbox: x\n${command}`, { allow })).verdict).toBe("ask");
  });

  test.each([
    ["git push origin main", ["git push"]],
    ["# outside-sandbox: why\nnpm run dev -- --port 1", ["npm run dev"]],
    ["# outside-sandbox: why\npython3 serve.py > log &", ["python3 serve.py > log &"]],
    ["git config user.name A", ["git config user.name A"]],
  ])("a lasting yes to %j adds %j, and is then enough", async (command, entries) => {
    expect((await judge(command)).grants).toEqual(entries);
    expect((await judge(command, { allow: { outside: entries, commands: entries } })).verdict).toBe("allow");
  });
});

test("with no sandbox, the rule itself holds writes to the workspace", async () => {
  const verdicts = [];
  for (const command of ["echo x > a 2>/dev/null", "echo x > ../a", "grep -r key ~", "grep -r key src"]) {
    verdicts.push((await judge(command, {}, { sandbox: "none" })).verdict);
  }
  expect(verdicts).toEqual(["allow", "ask", "deny", "allow"]);
});

test("secrets are known by name or by value", () => {
  const secret = [
    "ANTHROPIC_API_KEY",
    "GH_TOKEN",
    "AWS_SECRET_ACCESS_KEY",
    "PGPASSWORD",
    "MYSQL_PWD",
    "npm_config__authToken",
    "SENTRY_DSN",
  ];
  const plain = [
    "PATH",
    "PWD",
    "SSH_AUTH_SOCK",
    "GIT_AUTHOR_NAME",
    "KEYBOARD",
    "MAX_TOKENS",
    "TOKENIZERS_PARALLELISM",
    "NODE_PATH",
  ];
  const env = {
    ...Object.fromEntries([...secret, ...plain].map((name) => [name, "x"])),
    DB: "redis://:pw@db",
    GH: `ghp_${"a".repeat(36)}`,
  };
  expect(Object.keys(withoutSecrets(env, []))).toEqual(plain);
  expect(Object.keys(withoutSecrets(env, ["GH*"]))).toEqual(["GH_TOKEN", ...plain, "GH"]);
});

test("the sandbox's copy of .npmrc keeps the registry and no token", () => {
  const variable = "//b.example/:_authToken=$\u007bNPM_TOKEN}";
  put(
    join(scratch.home, ".npmrc"),
    `\ufeffregistry=https://me:pw@a.example/\r\n//a.example/:_authToken = abc\r\n; old token abc\r\n${variable}`,
  );
  expect(npmrcWithoutSecrets()).toBe(`registry=https://a.example/\n${variable}`);
});

test("metadata addresses are known in any spelling", () => {
  expect(
    [
      "169.254.169.254",
      "0xa9fea9fe:8080",
      "[::ffff:169.254.169.254]",
      "[fd00:ec2::254]",
      "10.0.0.1",
      "example.com",
    ].map(isMetadata),
  ).toEqual([true, true, true, true, false, false]);
});

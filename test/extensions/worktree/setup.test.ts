import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { installsFor } from "../../../extensions/worktree/make/installers.ts";
import { checkout } from "../../../scripts/paths.js";
import { call } from "../../support/model.ts";
import { runPi } from "../../support/pi.ts";
import { makeScratch } from "../../support/scratch.ts";
import { until } from "../../support/wait.ts";
import { serve } from "../guard/guarded.ts";
import { conversation } from "../plan/review.ts";
import { startAnswering } from "./answering.ts";
import { makeRepo, put } from "./support.ts";

const NO_PACKAGES = "The packages of package-lock.json are not installed here. `npm ci` installs them.";

/** A project that depends on the real Husky, from a registry on loopback. Its install also tries to write beside it. */
async function npmProject() {
  const repo = makeRepo({ ".gitignore": ".env*\nnode_modules\n*.o\n", ".husky/pre-commit": "true" });
  cpSync(join(checkout, "node_modules/husky"), join(repo.root, "package"), { recursive: true });
  const tarball = execFileSync("tar", ["-czf", "-", "-C", repo.root, "package"]);
  const registry = await serve((_request, response) => response.end(tarball));
  const devDependencies = { husky: JSON.parse(readFileSync(join(repo.root, "package/package.json"))).version };
  const husky = { version: devDependencies.husky, resolved: `http://${registry.host}/h.tgz`, bin: { husky: "bin.js" } };
  const prepare = `husky; touch ${repo.root}/escaped 2>/dev/null || true`;
  repo.commit(repo.cwd, {
    ".npmrc": `registry=http://${registry.host}\naudit=false\n`,
    "package.json": JSON.stringify({ devDependencies, scripts: { prepare } }),
    "package-lock.json": JSON.stringify({
      lockfileVersion: 3,
      packages: { "": { devDependencies }, "node_modules/husky": husky },
    }),
  });
  const env = { PATH: process.env.PATH, HOME: repo.home };
  execFileSync(process.execPath, [join(repo.root, "package/bin.js")], { cwd: repo.cwd, env });
  put(repo.cwd, { ".env": "KEY=1\n", ".env.big": "x".repeat(1e6), "src/a.o": "" });
  const has = (name, ...paths) => paths.map((path) => existsSync(join(repo.tree(name), path)));
  return { ...repo, registry, has };
}

test("the lock file's install and the local files are offered once, and the install runs in the sandbox", async () => {
  const repo = await npmProject();
  const pi = await startAnswering(repo, ["Yes", "Yes, once"]);
  const said = await pi.say("/worktree enter one");
  expect(said).toMatch(/Copied 1 ignored file: \.env\.\nRan `npm ci` in the sandbox\.$/);
  expect(pi.asked).toEqual([
    expect.stringContaining("Run in the sandbox: npm ci\nCopy from the main checkout: .env\n"),
    expect.stringContaining(`connects to ${repo.registry.host}`),
  ]);
  expect(repo.has("one", "node_modules/husky", ".env", "src/a.o", ".pi")).toEqual([true, true, false, false]);
  expect(await pi.say("/worktree exit")).toContain("Removed");
  await pi.stop();

  const later = await startAnswering(repo, [], { config: { guard: { allow: { hosts: [repo.registry.host] } } } });
  await later.prompt("go", [call("worktree", { action: "enter", name: "two" }), "there"]);
  await until(() => later.model.steps.length === 0);
  expect([later.asked, ...repo.has("two", "node_modules/husky", ".env")]).toEqual([[], true, true]);
  expect([existsSync(join(repo.root, "escaped")), repo.git("status", "-s")]).toEqual([false, ""]);
});

test("a no is remembered, the model hears what is missing, and /worktree setup changes the answer", async () => {
  const repo = await npmProject();
  const pi = await startAnswering(repo, ["No", "Only copy", "Yes", "Yes, once"]);
  await pi.say("/worktree enter one");
  await pi.say("/worktree enter two");
  const heard = conversation((await pi.prompt("go")).requests[0]);
  expect([pi.asked.length, heard.includes(NO_PACKAGES), heard.includes("missing here: .env.")]).toEqual([
    1,
    true,
    true,
  ]);
  await pi.say("/worktree exit keep");
  expect(await pi.say("/worktree setup")).toBe("New worktrees get the ignored files.");
  expect(await pi.say("/worktree enter three")).toContain(`Copied 1 ignored file: .env.\n${NO_PACKAGES}`);
  expect(await pi.say("/worktree enter one")).toContain("missing here: .env.");
  expect(await pi.say("/worktree setup")).toContain("Ran `npm ci`");
  expect(repo.has("one", "node_modules/husky", ".env")).toEqual([true, true]);
});

test("an install that fails says why, and leaves the worktree usable", async () => {
  const repo = await npmProject();
  const pi = await startAnswering(repo, ["Only install", "No", "Yes", "Yes, once"], {
    env: { npm_config_fetch_retries: "0" },
  });
  const said = await pi.say("/worktree enter one");
  expect(said).toMatch(/did not finish: `npm ci` exited with 1 in the sandbox.*Refused: the connection to/s);
  expect([said.includes(NO_PACKAGES), pi.status(), repo.registry.seen]).toEqual([true, "worktree one", []]);

  const [, file, setting] = /put this in (.*) and run \/worktree setup:\n(.*)\n.*the agent's too, as you/.exec(said);
  put("/", { [file]: setting });
  expect(await pi.say("/worktree setup")).toContain("Ran `npm ci # outside-sandbox`.");
  expect(repo.has("one", "node_modules/husky")).toEqual([true]);
});

test("with nobody to ask nothing is set up or remembered, and the model and its subagent hear of it", async () => {
  const repo = await npmProject();
  const task = call("subagent", { agent: "worker", task: "write", worktree: true });
  const run = await runPi({ scratch: repo, args: ["--belay-worktree", "one", "go"], steps: [task, "done", "end"] });
  expect(conversation(run.requests[0])).toContain(NO_PACKAGES);
  expect(JSON.stringify(run.requests[1])).toMatch(/worktree of your own.*`npm ci` installs.*missing here: \.env/);
  const pi = await startAnswering(repo);
  await pi.say("/worktree enter two");
  expect([pi.asked.length, ...repo.has("two", ".env")]).toEqual([1, false]);
});

test("a dismissed question is no answer: the person's next enter asks again, and the model's does not", async () => {
  const repo = makeRepo();
  put(repo.cwd, { ".env": "KEY=1\n" });
  const pi = await startAnswering(repo, [undefined, undefined, "Yes"]);
  expect(await pi.say("/worktree enter one")).toContain("missing here: .env.\n/worktree setup offers to add");
  await pi.prompt("go", [call("worktree", { action: "enter", name: "models" }), "there"]);
  await until(() => pi.model.steps.length === 0);
  expect(pi.asked).toHaveLength(1);
  await pi.say("/worktree enter two");
  expect(pi.asked).toHaveLength(2);
  expect(await pi.say("/worktree enter one")).toMatch(/Copied 1 ignored file: \.env\.$/);
  expect([await pi.say("/worktree enter three"), pi.asked.length]).toEqual([expect.stringContaining("Copied 1"), 3]);
});

test("a file is not copied where git would commit it, or where the guard would no longer hide it", async () => {
  const repo = makeRepo({ ".gitignore": ".env\n.env.denied\n" });
  put(repo.cwd, { ".gitignore": ".env*\n", ".env": "", ".env.denied": "", ".env.new": "" });
  const pi = await startAnswering(repo, ["Yes"], { env: { KUBECONFIG: join(repo.cwd, ".env.denied") } });
  expect(await pi.say("/worktree enter w")).toContain("Copied 1 ignored file: .env.\n");
  expect(repo.git("-C", repo.tree("w"), "status", "-s", "--ignored")).toBe("!! .env\n");
});

test.each([
  ["", [], false],
  [" # outside-sandbox", [expect.stringContaining("The agent made a worktree")], true],
])("in the model's worktree, the person's command with %j asks %j", async (mark, asked, escapes) => {
  const repo = makeRepo();
  const setup = `touch "$BELAY_MAIN_CHECKOUT/escaped"; echo "$MY_TOKEN" > made${mark}`;
  const pi = await startAnswering(repo, ["Yes, once"], { config: { worktree: { setup } }, env: { MY_TOKEN: "t" } });
  await pi.prompt("go", [call("worktree", { action: "enter", name: "w" }), "there"]);
  await until(() => pi.model.steps.length === 0);
  expect([pi.asked, existsSync(join(repo.cwd, "escaped"))]).toEqual([asked, escapes]);
  expect(readFileSync(join(repo.tree("w"), "made"), "utf8")).toBe(escapes ? "t\n" : "\n");
});

test("what a set-up leaves running is ended, and the conversation's own jobs go on", async () => {
  const repo = makeRepo();
  const setup = "(until [ -e go ]; do sleep 0.05; done; touch late) & echo started";
  const pi = await startAnswering(repo, [], { config: { worktree: { setup } } });
  await pi.prompt("go", [call("bash", { command: "sleep 100 &" })]);
  expect(await pi.say("/worktree enter w")).toContain("Ran `");
  const { results } = await pi.prompt("go", [call("bash", { command: "touch go; sleep 0.5; ls" })]);
  expect(results[0].text).not.toContain("late");
  expect([pi.status(), await pi.say("/jobs")]).toEqual([
    expect.stringContaining("1 job"),
    expect.stringContaining("sleep 100 & (running"),
  ]);
});

test.each([
  [["pnpm-lock.yaml", "package-lock.json", "uv.lock"], [], "", ["pnpm install --frozen-lockfile", "uv sync --frozen"]],
  [["yarn.lock", ".yarnrc.yml"], [], "", ["yarn install --immutable"]],
  [["Gemfile.lock", "Cargo.lock", "example/bun.lock"], [], "", []],
  [["Gemfile.lock"], ["vendor/bundle/a"], "", ["bundle install"]],
  [["my web/package-lock.json"], ["my web/node_modules/a"], "", ["cd './my web' && npm ci"]],
  [["apps/api/composer.lock"], [], "apps/api/src", ["cd ./apps/api && composer install"]],
])("%j, with %j in the main checkout and Pi in %j, gives %j", (files, installed, subfolder, commands) => {
  const { cwd, home } = makeScratch({ git: false });
  for (const path of files) put(cwd, { [path]: "" });
  for (const path of installed) put(home, { [path]: "" });
  expect(installsFor(cwd, home, subfolder).map(({ command }) => command)).toEqual(commands);
});

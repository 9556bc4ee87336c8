import {
  chmodSync,
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { until } from "../../../support/wait.ts";
import { conversation } from "../../plan/review.ts";
import { bash, fileIn, makeRepo, numbered, put, review, startIn } from "./support.ts";

const latin1 = (text) => Buffer.from(text, "latin1");
const revert = async (owner, path, hunk) =>
  owner.post("revert", { path, version: (await fileIn(owner, path)).version, hunk });

/** Every file's mode and bytes. */
function onDisk(dir) {
  const paths = readdirSync(dir, { recursive: true }).filter((path) => !/^\.git(?:\/|$)/.test(path));
  return Object.fromEntries(
    paths.flatMap((path) => {
      const [at, stats] = [join(dir, path), lstatSync(join(dir, path))];
      if (stats.isDirectory()) return [];
      return [
        [
          path,
          stats.isSymbolicLink() ? `-> ${readlinkSync(at)}` : `${stats.mode.toString(8)} ${readFileSync(at, "latin1")}`,
        ],
      ];
    }),
  );
}

test("every kind of change is reverted to the byte, and undone to the byte by a later Pi", async () => {
  const committed = {
    "edited.txt": "a\n",
    "deep/er/gone.sh": "echo\n",
    "moved.txt": numbered(10, "moved"),
    "staged.txt": numbered(10, "staged"),
    "was-file": "text\n",
    "image.bin": latin1("\0\xff\x01"),
    "again.txt": "first\n",
    "emptied.txt": "full\n",
    "mode.sh": "true\n",
  };
  const repo = makeRepo();
  const at = (path) => join(repo.cwd, path);
  put(repo.cwd, committed);
  chmodSync(at("deep/er/gone.sh"), 0o755);
  chmodSync(at("edited.txt"), 0o600);
  repo.commit(repo.cwd, {});
  const original = onDisk(repo.cwd);
  put(repo.root, { outside: "theirs\n" });
  repo.git("rm", "-q", "again.txt");
  repo.git("mv", "staged.txt", "staged-2.txt");
  for (const path of ["deep", "moved.txt", "was-file"]) rmSync(at(path), { recursive: true });
  symlinkSync(join(repo.root, "outside"), at("was-file"));
  chmodSync(at("mode.sh"), 0o755);
  put(repo.cwd, {
    "edited.txt": "b\n",
    "src/moved.txt": `${numbered(10, "moved")}more\n`,
    "image.bin": latin1("\0\xfe"),
    "again.txt": "second\n",
    "emptied.txt": "",
    "new 深.txt": latin1("caf\xe9"),
  });
  const [changed, index] = [onDisk(repo.cwd), repo.git("ls-files", "--stage")];
  const pi = await startIn(repo);
  let owner = await review(pi);
  for (const { path, version } of (await owner.state()).files)
    expect([path, await owner.post("revert", { path, version })]).toEqual([
      path,
      { status: 200, id: expect.any(Number) },
    ]);
  expect(onDisk(repo.cwd)).toEqual(original);
  expect([(await owner.state()).files, repo.git("ls-files", "--stage")]).toEqual([[], index]);
  expect(readFileSync(join(repo.root, "outside"), "utf8")).toBe("theirs\n");
  expect(pi.model.requests).toEqual([]);
  expect(conversation((await pi.prompt("Go on")).requests[0])).toMatch(
    /The owner reverted the deletion of deep\/er\/gone.sh.*reverted the move of moved.txt to src\/moved.txt/s,
  );
  await pi.stop("SIGKILL");

  owner = await review(await startIn(repo));
  for (const { id } of (await owner.state()).reverts)
    expect(await owner.post("revert/undo", { id })).toEqual({ status: 200 });
  expect([onDisk(repo.cwd), (await owner.state()).reverts]).toEqual([changed, []]);
});

test("a hunk is reverted alone, whatever the line endings and the encoding, and nothing is written over", async () => {
  // The old file, the new one, the hunk, and the result.
  const cases = {
    "crlf.txt": ["a\r\nb\r\nc\r\n", "A\r\nb\r\nC\r\n", 0, "a\r\nb\r\nC\r\n"],
    "mixed.txt": ["a\r\nb\nc\r\n", "A\nb\nC\r\n", 0, "a\r\nb\nC\r\n"],
    "bom.txt": ["\xef\xbb\xbfa\nb\nc\n", "\xef\xbb\xbfA\nb\nC\n", 0, "\xef\xbb\xbfa\nb\nC\n"],
    "latin.txt": ["\xe9\n\xfc\n\xe0\n", "\xe8\n\xfc\n\xe1\n", 1, "\xe8\n\xfc\n\xe0\n"],
    "unended.txt": ["a\nb\nc", "A\nb\nc\nd\n", 1, "A\nb\nc"],
    "inserted.txt": ["a\nb\n", "0\na\nb\n1\n", 0, "a\nb\n1\n"],
    "removed.txt": ["a\nb\nc\nd\n", "0\n1\na\nc\nd\n", 1, "0\n1\na\nb\nc\nd\n"],
    "a.auto": ["a\nb\nc\n", "A\r\nb\r\nC\r\n", 0, "a\r\nb\r\nC\r\n"],
    "a.dos": ["a\r\nb\r\nc\r\n", "A\nb\nC\n", 1, "A\nb\nc\n"],
    "long.txt": [numbered(31_000), `0\n${numbered(31_000)}end\n`, 1, `0\n${numbered(31_000)}`],
  };
  const column = (at) => Object.fromEntries(Object.entries(cases).map(([path, row]) => [path, latin1(row[at])]));
  const repo = makeRepo({
    ...column(0),
    ".gitattributes": "*.auto text=auto\n*.dos text eol=crlf\n",
    "lib/x.txt": "x\n",
  });
  const read = (path) => readFileSync(join(repo.cwd, path), "latin1");
  put(repo.cwd, column(1));
  const pi = await startIn(repo);
  const owner = await review(pi);
  const link = await owner.link();
  const ids = {};
  for (const [path, [, , hunk, expected]] of Object.entries(cases)) {
    const { id, error } = await revert(owner, path, hunk);
    expect([path, error, read(path)]).toEqual([path, undefined, expected]);
    ids[path] = id;
  }
  expect([(await revert(owner, "a.dos")).status, read("a.dos")]).toEqual([200, "a\r\nb\r\nc\r\n"]);

  const { version } = await fileIn(owner, "crlf.txt");
  const refused = [
    await link.post("revert", { path: "crlf.txt", version }),
    await link.post("revert/undo", { id: ids["crlf.txt"] }),
    await link.get(`revert/copy?id=${ids["crlf.txt"]}`),
    await owner.post("revert", { path: "crlf.txt", version, hunk: 1 }),
    await owner.post("revert", { path: "crlf.txt", version, hunks: 0 }),
    await owner.post("revert", { path: "../outside", version }),
  ];
  expect(refused.map(({ status }) => status)).toEqual([403, 403, 403, 409, 400, 404]);
  expect((await link.state()).reverts).toBeUndefined();
  put(repo.cwd, { "crlf.txt": "a\r\nb\r\nD\r\n" });
  expect((await owner.post("revert", { path: "crlf.txt", version })).error).toContain(
    "since the version on your screen",
  );
  expect((await owner.post("revert/undo", { id: ids["crlf.txt"] })).error).toContain("has changed since this revert");
  expect(read("crlf.txt")).toBe("a\r\nb\r\nD\r\n");
  expect(await (await fetch(`${owner.url}revert/copy?id=${ids["crlf.txt"]}`)).text()).toBe(cases["crlf.txt"][1]);

  renameSync(join(repo.cwd, "lib"), join(repo.root, "lib"));
  rmSync(join(repo.root, "lib", "x.txt"));
  symlinkSync(join(repo.root, "lib"), join(repo.cwd, "lib"));
  expect((await revert(owner, "lib/x.txt")).error).toContain("lib is now a symlink");
  expect(existsSync(join(repo.root, "lib", "x.txt"))).toBe(false);

  const { promise: late, resolve: finish } = Promise.withResolvers();
  const busy = pi.prompt("work", [() => late]);
  await until(() => pi.model.requests.length === 1);
  expect([
    (await revert(owner, "bom.txt")).code,
    (await owner.post("revert/undo", { id: ids["bom.txt"] })).code,
  ]).toEqual(["busy", "busy"]);
  finish("done");
  await busy;

  // No turn is credited with a revert, not even one that has left a job running.
  await pi.prompt("Serve", [bash("echo 1 > served.txt; sleep 600 &")]);
  expect((await revert(owner, "bom.txt")).status).toBe(200);
  await pi.prompt("More", [bash("echo 2 > more.txt")]);
  const steps = join(repo.agentDir, "belay", "checkpoints", "steps");
  const recorded = readdirSync(steps).flatMap((name) => JSON.parse(readFileSync(join(steps, name), "utf8")).changes);
  expect(recorded.map(({ path }) => path).sort()).toEqual(["more.txt", "served.txt"]);
});

test("a file behind a filter comes back as git would check it out, or the revert is refused", async () => {
  const repo = makeRepo();
  repo.git("crypt", "init");
  repo.git("lfs", "install", "--local");
  repo.git("config", "filter.upper.clean", "tr a-z A-Z");
  repo.git("config", "filter.upper.smudge", "tr A-Z a-z");
  const filters = {
    secret: "git-crypt diff=git-crypt",
    big: "lfs -text",
    lost: "lfs -text",
    upper: "upper",
    unset: "none",
  };
  const names = Object.keys(filters);
  const old = (name) => numbered(6, name);
  repo.commit(repo.cwd, {
    ".gitattributes": names.map((name) => `${name} filter=${filters[name]}\n`).join(""),
    ...Object.fromEntries(names.map((name) => [name, old(name)])),
  });
  const [, oid] = /sha256:(\w+)/.exec(repo.git("show", "HEAD:lost"));
  rmSync(join(repo.cwd, ".git/lfs/objects", oid.slice(0, 2), oid.slice(2, 4), oid));
  for (const name of names) put(repo.cwd, { [name]: `top\n${old(name)}end\n` });
  const read = (path) => readFileSync(join(repo.cwd, path), "utf8");
  const owner = await review(await startIn(repo));

  expect([(await revert(owner, "secret", 1)).error, read("secret")]).toEqual([undefined, `top\n${old("secret")}`]);
  expect((await revert(owner, "upper", 0)).error).toContain("only the whole file");
  expect((await revert(owner, "big", 0)).error).toContain("Revert the whole file");
  for (const name of ["secret", "big", "upper"])
    expect([(await revert(owner, name)).error, read(name)]).toEqual([undefined, old(name)]);
  expect((await revert(owner, "lost")).error).toContain("Run git lfs fetch");
  expect((await revert(owner, "unset")).error).toContain('filter "none" failed or is not set up');
  expect([read("lost"), read("unset")]).toEqual([`top\n${old("lost")}end\n`, `top\n${old("unset")}end\n`]);
});

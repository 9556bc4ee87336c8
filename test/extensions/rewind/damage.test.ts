import {
  appendFileSync,
  chmodSync,
  existsSync,
  linkSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  unlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { until } from "../../support/wait.ts";
import { bash, makeProject, picture, startRewinding } from "./support.ts";

// One character is one byte, so the last three are é in UTF-8, its decomposed form, and no UTF-8 at all.
const NAMES = ["a", "b", "c.log", "A", "-x", "new\nline", ".env", "*", "\xc3\xa9", "e\xcc\x81", "\xff"];
const path = fc.array(fc.constantFrom(...NAMES), { minLength: 1, maxLength: 3 }).map((names) => names.join("/"));
const content = fc.oneof(
  fc.uint8Array({ maxLength: 40 }),
  fc.constantFrom("", "a\r\nb\n", "*.log\nb/\n", "* text=auto\n"),
);
const KINDS = [
  "write",
  "write",
  "write",
  "append",
  "flip",
  "remove",
  "folder",
  "link",
  "hard link",
  "move",
  "chmod",
  "rules",
];
const change = fc.record({
  kind: fc.constantFrom(...KINDS),
  path,
  other: path,
  existing: fc.nat(),
  content,
  mode: fc.constantFrom(0o700, 0o755, 0o775, 0o711, 0o2755),
});
const changes = fc.array(change, { minLength: 1, maxLength: 15, size: "max" });

/** Makes a change below `dir`, unless the tree has no place for it. Nothing is done through a link. */
function apply(dir, { kind, path, other, existing, content, mode }) {
  const entries = picture(dir);
  const at = (name) => Buffer.concat([Buffer.from(dir), Buffer.from(`/${name}`, "latin1")]);
  const pick = (pattern) => {
    const names = Object.keys(entries)
      .filter((name) => name && pattern.test(entries[name]))
      .sort();
    return names.length > 0 ? at(names[existing % names.length]) : undefined;
  };
  const clear = (name) => {
    const names = name.split("/");
    for (let depth = 1; depth <= names.length; depth++) {
      const each = at(names.slice(0, depth).join("/"));
      if (depth < names.length && lstatSync(each, { throwIfNoEntry: false })?.isDirectory()) continue;
      remove(each);
      if (depth < names.length) mkdirSync(each);
    }
    return at(name);
  };
  const [file, entry, unlinked] = [pick(/^\d+ [\da-f]{40}$/), pick(/./), pick(/^\d/)];
  if (kind === "write") writeFileSync(clear(path), content, { mode: mode & 0o666 });
  if (kind === "rules") writeFileSync(clear(existing % 2 ? ".gitignore" : ".gitattributes"), content);
  if (kind === "folder") mkdirSync(clear(path));
  if (kind === "link") symlinkSync(Buffer.from(other, "latin1"), clear(path));
  if (kind === "remove" && entry) remove(entry);
  if (kind === "chmod" && unlinked) chmodSync(unlinked, mode);
  if (kind === "append" && file) appendFileSync(file, content);
  if (kind === "flip" && file) {
    // With the size and the time as before.
    const { atime, mtime } = lstatSync(file);
    writeFileSync(
      file,
      readFileSync(file).map((byte) => byte ^ 1),
    );
    utimesSync(file, atime, mtime);
  }
  if (kind === "move" && entry) renameSync(entry, at("moving")) ?? renameSync(at("moving"), clear(path));
  if (kind === "hard link" && file) linkSync(file, at("moving")) ?? renameSync(at("moving"), clear(path));
}

/** rmSync takes a name for UTF-8. */
function remove(at) {
  const stats = lstatSync(at, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return stats && unlinkSync(at);
  for (const name of readdirSync(at, "buffer")) remove(Buffer.concat([at, Buffer.from("/"), name]));
  rmdirSync(at);
}

/** Enough files for the tree to be watched. */
const MANY = 1100;
const makeTree = (count) =>
  makeProject({ keep: "", ...Object.fromEntries(Array.from({ length: count }, (_, n) => [`z/${n}`, ""])) });

test("a file that moves with its folder belongs to the call that moved it, not to the one that wrote it", async () => {
  const pi = await startRewinding(makeTree(MANY));
  const before = picture(pi.cwd);
  await pi.run("true > keep", "mkdir -p a/x b && echo 1 > b/x", "sleep 0.05; rm -r a && mv b a");
  expect(await pi.rewind("/rewind files", "Yes", "Keep as it is", "No")).toMatch(/^Rewound[^\n]*$/);
  expect(picture(pi.cwd)).toEqual(before);
});

test.each([
  ["a small tree, which is scanned", 0],
  ["a large tree, which is watched", MANY],
])("random damage to %s comes back byte for byte, and so does the damage", { timeout: 180_000 }, async (_, ballast) => {
  const scratch = makeTree(ballast);
  const dir = join(scratch.cwd, "tree");
  const pi = await startRewinding(scratch, { config: { disabled: ["guard"] } });
  const signal = join(scratch.root, "signal");
  /** The changes are made while a command runs, so they are the agent's. */
  const damaging = (all) => () => {
    until(() => existsSync(signal), "the command", undefined, 2).then(() => {
      for (const each of all) apply(dir, each);
      rmSync(signal);
    });
    return bash(`touch ${signal}; while [ -e ${signal} ]; do sleep 0.005; done`);
  };

  const property = fc.asyncProperty(
    changes,
    fc.boolean(),
    fc.array(changes, { minLength: 1, maxLength: 3 }),
    async (tree, isCommitted, calls) => {
      remove(Buffer.from(dir));
      mkdirSync(dir);
      for (const each of tree) apply(dir, each);
      if (isCommitted) scratch.git("add", "-A");
      const before = picture(dir);
      await pi.prompt("Damage", [bash(`echo $RANDOM$$ > keep`), ...calls.map(damaging)]);
      const after = picture(dir);
      expect(await pi.rewind()).toMatch(/^Rewound[^\n]*$/);
      expect(picture(dir)).toEqual(before);
      expect(await pi.rewind("/rewind redo")).toMatch(/^Redone[^\n]*$/);
      expect(picture(dir)).toEqual(after);
    },
  );
  await fc.assert(property, { seed: 16 + ballast, numRuns: 25, endOnFailure: true });
});

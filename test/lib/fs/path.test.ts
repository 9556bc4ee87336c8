import { mkdirSync, mkdtempSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { contains, realLocation } from "../../../lib/fs/path.ts";
import { makeScratch } from "../../support/scratch.ts";

const seed = 20261225;

function makeTree(parent = makeScratch({ git: false }).root) {
  const top = join(mkdtempSync(join(parent, "tree-")), "1/2/3/4/5/6/7/8/9/10/11/12");
  for (const folder of ["b/sub", "bc", "b/..x"]) mkdirSync(join(top, folder), { recursive: true });
  const links = {
    "b/out": "../bc",
    "b/in": "sub",
    "b/abs": join(top, "bc"),
    "b/dangling": "../bc/made",
    "bc/back": "../b/sub",
    "b/loop": "loop",
    "b/hop": "out",
  };
  for (const [link, target] of Object.entries(links)) symlinkSync(target, join(top, link));
  return top;
}

test.each([
  ["b", true],
  ["b/sub/not/there/yet", true],
  ["b/..x/file", true],
  ["b/in/file", true],
  ["bc/back/file", true],
  ["bc", false],
  ["b/..", false],
  ["b/out/file", false],
  ["b/hop/not/there", false],
  ["b/dangling", false],
  ["b/out/../file", false],
  ["b/missing/../abs/file", false],
])("b contains %s: %s", (path, inside) => {
  const top = makeTree();
  expect(contains(join(top, "b"), `${top}/${path}`)).toBe(inside);
});

test("a loop of symlinks is an error, not an answer", () => {
  const top = makeTree();
  expect(() => contains(top, join(top, "b/loop/x"))).toThrow(/loop/);
});

test("the answer given before a write is where the system then puts the file", async () => {
  const { root } = makeScratch({ git: false });
  const segment = fc.constantFrom("b", "bc", "sub", "out", "in", "abs", "hop", "back", "..", "..", ".", "");
  let written = 0;
  await fc.assert(
    fc.property(fc.array(segment, { maxLength: 4 }), fc.constantFrom("new", "dangling"), (segments, name) => {
      const top = makeTree(root);
      const path = [top, "b", ...segments, name].join("/");
      const [location, inside] = [realLocation(path), contains(join(top, "b"), path)];
      try {
        writeFileSync(path, "");
      } catch {
        return;
      }
      written++;
      const real = realpathSync.native(path);
      expect([location, inside]).toEqual([real, real.startsWith(`${top}/b/`)]);
    }),
    { seed, numRuns: 400 },
  );
  expect(written).toBeGreaterThan(100);
});

import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { Store } from "../../lib/store.ts";
import { defer } from "../support/cleanup.ts";
import { runProcess } from "../support/process.ts";
import { makeScratch } from "../support/scratch.ts";

const V1 = { name: "notes", migrations: ["CREATE TABLE notes (text TEXT)"] };
const V2 = { name: "notes", migrations: [...V1.migrations, "ALTER TABLE notes ADD COLUMN done INTEGER DEFAULT 0"] };

function setUp() {
  const file = join(makeScratch({ git: false }).agentDir, "belay/repo/state.db");
  const warnings = [];
  const open = (schema) => {
    const store = Store.open(file, schema, (warning) => warnings.push(warning));
    defer(() => store.close());
    return store;
  };
  return { file, warnings, open };
}

test("migrations keep the rows, each schema counts its own, and every file is private", () => {
  const { file, open } = setUp();
  open(V1).run("INSERT INTO notes VALUES (?)", "kept");
  open({ name: "other", migrations: ["CREATE TABLE other (a)"] });
  expect(open(V2).all("SELECT * FROM notes")).toEqual([{ text: "kept", done: 0 }]);
  const modes = ["", "state.db", "state.db-wal", "state.db-shm"].map(
    (name) => statSync(join(dirname(file), name)).mode & 0o777,
  );
  expect(modes).toEqual([0o700, 0o600, 0o600, 0o600]);
});

test.each(["PRAGMA user_version = 99", "UPDATE schemas SET version = 99"])(
  "after %s it is refused untouched",
  (sql) => {
    const { file, open } = setUp();
    const store = open(V1);
    store.run(sql);
    store.close();
    const before = readFileSync(file);
    expect(() => open(V1)).toThrow(/newer pi-belay/);
    expect(readFileSync(file).equals(before)).toBe(true);
  },
);

test.each([0, 12_288])("damage at byte %i sets the file aside, whole, and starts a new one", (offset) => {
  const { file, open, warnings } = setUp();
  const store = open(V1);
  store.run("INSERT INTO notes VALUES (?)", "x".repeat(50_000));
  store.close();
  const damaged = readFileSync(file).fill(0xff, offset, offset + 4096);
  writeFileSync(file, damaged);
  expect(open(V1).all("SELECT * FROM notes")).toEqual([]);
  const aside = readdirSync(dirname(file)).find((name) => /damaged-\d+$/.test(name));
  expect(readFileSync(join(dirname(file), aside)).equals(damaged)).toBe(true);
  expect(warnings).toEqual([expect.stringContaining(aside)]);
});

test("a transaction that throws leaves nothing behind", () => {
  const store = setUp().open(V1);
  const failing = () => store.run("INSERT INTO notes VALUES ('x')") && store.run("nonsense");
  expect(() => store.transaction(failing)).toThrow(/syntax/);
  expect(store.all("SELECT * FROM notes")).toEqual([]);
});

test("processes that create the database at the same moment all get to write", async () => {
  const { file, open } = setUp();
  const script = `const { Store } = await import(${JSON.stringify(import.meta.resolve("../../lib/store.ts"))});
    for (let round = 0; round < 20; round++) {
      while (Date.now() < ${Date.now() + 1500} + round * 40);
      Store.open(${JSON.stringify(file)} + (round || ""), ${JSON.stringify(V2)}, console.log).run("INSERT INTO notes (text) VALUES ('x')");
    }`;
  const runs = await Promise.all(
    [1, 2, 3, 4].map(() => runProcess(process.execPath, ["--no-warnings", "--input-type=module", "-e", script], {})),
  );
  expect(runs.map(({ stdout, stderr }) => stdout + stderr)).toEqual(["", "", "", ""]);
  expect(open(V2).all("SELECT * FROM notes")).toHaveLength(4);
});

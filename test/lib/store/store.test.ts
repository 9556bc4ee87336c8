import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { Store } from "../../../lib/store/store.ts";
import { defer } from "../../support/cleanup.ts";
import { runProcess } from "../../support/process.ts";
import { makeScratch } from "../../support/scratch.ts";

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

test("whichever page is damaged, only its own rows are lost, the file is kept whole, and an open connection follows", () => {
  const OTHER = { name: "other", migrations: ["CREATE TABLE other (id INTEGER PRIMARY KEY AUTOINCREMENT, a UNIQUE)"] };
  const first = setUp();
  const [notes, other] = [first.open(V2), first.open(OTHER)];
  for (let row = 0; row < 200; row++) notes.run("INSERT INTO notes VALUES (?, ?)", "x".repeat(200), row);
  for (const sql of ["INSERT INTO other (a) VALUES ('kept'), ('cut')", "DELETE FROM other WHERE a = 'cut'"])
    other.run(sql);
  const roots = Object.fromEntries(
    notes.all("SELECT rootpage, name FROM sqlite_schema").map((row) => [row.rootpage, row.name]),
  );
  for (const store of [notes, other]) store.close();
  const sound = readFileSync(first.file);
  expect(sound.length / 4096).toBeGreaterThan(15);

  for (let page = 1; page <= sound.length / 4096; page++) {
    const { file, open, warnings } = setUp();
    open(OTHER).close();
    writeFileSync(file, sound);
    const earlier = open(OTHER);
    // From another process: closing a descriptor here would drop this one's locks.
    const damaged = Buffer.from(sound).fill(0xff, (page - 1) * 4096, page * 4096);
    execFileSync("dd", [`of=${file}`, "conv=notrunc"], { input: damaged, stdio: "pipe" });
    const rows = open(V2).all("SELECT done FROM notes").length;
    earlier.run("INSERT INTO other (a) VALUES ('later')");

    const lost = page === 1 ? ["notes", "other", "sqlite_sequence"] : [roots[page] ?? "a leaf"];
    expect(rows, `page ${page}`).toSatisfy((rows) =>
      lost.includes("notes") ? rows === 0 : lost.includes("a leaf") ? rows >= 180 && rows < 200 : rows === 200,
    );
    const later = { id: !lost.includes("sqlite_sequence") ? 3 : page === 1 ? 1 : 2, a: "later" };
    expect(open(OTHER).all("SELECT * FROM other ORDER BY id")).toEqual([
      ...(lost.includes("other") ? [] : [{ id: 1, a: "kept" }]),
      later,
    ]);
    const aside = readdirSync(dirname(file)).find((name) => /damaged-\d+$/.test(name));
    expect(readFileSync(join(dirname(file), aside)).equals(damaged)).toBe(true);
    expect(warnings).toEqual([expect.stringContaining(aside)]);
  }
});

test("a file that was cut short keeps the rows before the cut", () => {
  const { file, open } = setUp();
  const store = open(V1);
  for (let row = 0; row < 100; row++) store.run("INSERT INTO notes VALUES (?)", "x".repeat(200));
  store.close();
  truncateSync(file, statSync(file).size - 4096);
  expect(open(V1).all("SELECT * FROM notes").length).toBeGreaterThan(80);
});

test("a transaction that throws leaves nothing behind", () => {
  const store = setUp().open(V1);
  const failing = () => store.run("INSERT INTO notes VALUES ('x')") && store.run("nonsense");
  expect(() => store.transaction(failing)).toThrow(/syntax/);
  expect(store.all("SELECT * FROM notes")).toEqual([]);
});

test("processes that create the database at the same moment all get to write", async () => {
  const { file, open } = setUp();
  const script = `const { Store } = await import(${JSON.stringify(import.meta.resolve("../../../lib/store/store.ts"))});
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

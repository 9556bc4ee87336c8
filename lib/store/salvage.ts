import { existsSync, linkSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { FORMAT } from "./schema.ts";
import { type AnyRow, type Database, isDamage, resultCode, SQLITE, withDatabase } from "./sqlite.ts";

/** How far past a damaged page the next good row is looked for. */
const MAX_GAP = 10_000_000;
const SIDE_FILES = ["-wal", "-shm"];

export interface Salvaged {
  /** Where the damaged file was kept. */
  backup: string;
  /** The tables that lost rows. Absent if not even the list of tables could be read. */
  incomplete: string[] | undefined;
}

export function isIntact(db: Database): boolean {
  try {
    return db.get<{ quick_check: string }>("PRAGMA quick_check(1)")?.quick_check === "ok";
  } catch (error) {
    if (isDamage(error)) return false;
    throw error;
  }
}

/** Replaces a damaged file with a copy of its readable rows. Returns undefined if another process already has. */
export function salvage(file: string): Salvaged | undefined {
  // An empty database serves as the lock, because the system releases it if this process dies.
  return withDatabase(ensurePrivateFile(`${file}.lock`), {}, (lock) => {
    lock.exec("BEGIN EXCLUSIVE");
    return withDatabase(file, { defensive: false }, (db) => (isIntact(db) ? undefined : replace(file, db)));
  });
}

/** Creates the file with mode 0600 if it is missing. SQLite gives its -wal and -shm files the same mode. */
export function ensurePrivateFile(file: string): string {
  // Only a new file is opened here: closing any descriptor of a file drops the locks that this process holds on it.
  if (!existsSync(file)) writeFileSync(file, "", { flag: "a", mode: 0o600 });
  return file;
}

function replace(file: string, damaged: Database): Salvaged {
  const [draft, backup] = [`${file}.salvaged`, `${file}.damaged-${Date.now()}`];
  for (const leftover of [draft, `${draft}-journal`]) rmSync(leftover, { force: true });
  // Without this, SQLite reads nothing of a file that is shorter than its header says.
  damaged.exec("PRAGMA writable_schema = ON");
  // No other process may add a row that the copy would miss.
  unlessDamaged(() => damaged.exec("BEGIN IMMEDIATE"));
  const incomplete = withDatabase(ensurePrivateFile(draft), {}, (copy) => copyAll(damaged, copy));
  linkSync(file, backup);
  for (const suffix of SIDE_FILES) if (existsSync(file + suffix)) renameSync(file + suffix, backup + suffix);
  renameSync(draft, file);
  return { backup, incomplete };
}

function copyAll(from: Database, to: Database): Salvaged["incomplete"] {
  const listing = "SELECT type, name, sql FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY rowid";
  const objects = unlessDamaged(() => from.all<{ type: string; name: string; sql: string }>(listing));
  if (!objects) return undefined;
  const tablesAndIndexes = objects.filter(({ name, type }) => !name.startsWith("sqlite_") && type !== "trigger");
  const triggers = objects.filter(({ type }) => type === "trigger");
  to.exec("BEGIN");
  for (const { sql } of tablesAndIndexes) to.exec(sql);
  const tables = objects.filter(({ type }) => type === "table").map(({ name }) => name);
  // AUTOINCREMENT counters are copied last, to overwrite the values that inserting the rows has set.
  const incomplete = tables
    .sort((one, other) => Number(one === "sqlite_sequence") - Number(other === "sqlite_sequence"))
    .filter((table) => !copyTable(from, to, table));
  for (const { sql } of triggers) to.exec(sql);
  if (tables.includes("schemas")) {
    // With no version on record, each schema repairs its tables when it is next opened.
    if (incomplete.length > 0) to.exec("DELETE FROM schemas");
    to.exec(`PRAGMA user_version = ${FORMAT}`);
  }
  to.exec("COMMIT");
  return incomplete.filter((table) => !["schemas", "sqlite_sequence"].includes(table));
}

/** Returns whether every row could be read. */
function copyTable(from: Database, to: Database, table: string): boolean {
  // Generated columns are left out of this list.
  const columns = to.all<{ name: string }>("SELECT name FROM pragma_table_info(?)", table).map(({ name }) => name);
  const [name, list] = [quoted(table), columns.map(quoted).join()];
  const select = `SELECT rowid AS _row, ${list} FROM ${name} NOT INDEXED WHERE rowid >= ? ORDER BY rowid`;
  const insert = `INSERT INTO ${name} (rowid, ${list}) VALUES (?${",?".repeat(columns.length)})`;
  let isComplete = true;
  const add = (row: AnyRow): void => {
    try {
      const rowid = table === "sqlite_sequence" ? null : (row._row ?? null);
      if (rowid === null) to.run("DELETE FROM sqlite_sequence WHERE name = ?", row.name ?? null);
      to.run(insert, rowid, ...columns.map((column) => row[column] ?? null));
    } catch (error) {
      // A partly readable row can violate a constraint. Skip it, unless the disk is what failed.
      if ([SQLITE.full, SQLITE.io].includes(resultCode(error))) throw error;
      isComplete = false;
    }
  };
  // A scan stops at a damaged page, but a seek past it succeeds. The steps grow with the gap.
  for (let next = 0, gap = 0; gap < MAX_GAP; gap += 1 + Math.floor(gap / 1000)) {
    const isDone = unlessDamaged(() => {
      for (const row of from.each(select, next + gap)) {
        add(row);
        if (Number(row._row) >= next + gap) [next, gap] = [Number(row._row) + 1, 0];
      }
      return true;
    });
    if (isDone) break;
    isComplete = false;
  }
  return isComplete;
}

function unlessDamaged<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    // Node refuses an integer that JavaScript cannot hold, which only damage puts there.
    if (isDamage(error) || error instanceof RangeError) return undefined;
    throw error;
  }
}

function quoted(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

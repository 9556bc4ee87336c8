import { existsSync, linkSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { FORMAT } from "./schema.ts";
import { type AnyRow, Database, isDamage, resultCode, SQLITE } from "./sqlite.ts";

/** How far past a damaged page the next good row is looked for. */
const MAX_GAP = 10_000_000;
const SIDE_FILES = ["-wal", "-shm"];

export interface Salvaged {
  /** The damaged file, whole. */
  aside: string;
  /** The tables that lost rows. Absent if not even the list of tables could be read. */
  incomplete: string[] | undefined;
}

export function isSound(db: Database): boolean {
  try {
    return db.get<{ quick_check: string }>("PRAGMA quick_check(1)")?.quick_check === "ok";
  } catch (error) {
    if (isDamage(error)) return false;
    throw error;
  }
}

/** Puts a copy of all that can be read in the place of a damaged file. Nothing if another process has done that. */
export function salvage(file: string): Salvaged | undefined {
  // SQLite's own lock, which goes when its process does.
  const lock = new Database(privateFile(`${file}.lock`));
  try {
    lock.exec("BEGIN EXCLUSIVE");
    const damaged = new Database(file, { defensive: false });
    try {
      return isSound(damaged) ? undefined : replace(file, damaged);
    } finally {
      damaged.close();
    }
  } finally {
    lock.close();
  }
}

/** SQLite gives its side files the mode of this one. */
export function privateFile(file: string): string {
  // Only a new file is opened here: closing any descriptor of a file drops the locks that this process holds on it.
  if (!existsSync(file)) writeFileSync(file, "", { flag: "a", mode: 0o600 });
  return file;
}

function replace(file: string, damaged: Database): Salvaged {
  const [draft, aside] = [`${file}.salvaged`, `${file}.damaged-${Date.now()}`];
  for (const leftover of [draft, `${draft}-journal`]) rmSync(leftover, { force: true });
  // Without this, SQLite reads nothing of a file that is shorter than its header says.
  damaged.exec("PRAGMA writable_schema = ON");
  // No other process may add a row that the copy would miss.
  unlessDamaged(() => damaged.exec("BEGIN IMMEDIATE"));
  const copy = new Database(privateFile(draft));
  let incomplete: Salvaged["incomplete"];
  try {
    incomplete = copyAll(damaged, copy);
  } finally {
    copy.close();
  }
  linkSync(file, aside);
  for (const suffix of SIDE_FILES) if (existsSync(file + suffix)) renameSync(file + suffix, aside + suffix);
  renameSync(draft, file);
  return { aside, incomplete };
}

function copyAll(from: Database, to: Database): Salvaged["incomplete"] {
  const listing = "SELECT type, name, sql FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY rowid";
  const parts = unlessDamaged(() => from.all<{ type: string; name: string; sql: string }>(listing));
  if (!parts) return undefined;
  const [own, triggers] = [
    parts.filter(({ name, type }) => !name.startsWith("sqlite_") && type !== "trigger"),
    parts.filter(({ type }) => type === "trigger"),
  ];
  to.exec("BEGIN");
  for (const { sql } of own) to.exec(sql);
  const tables = parts.filter(({ type }) => type === "table").map(({ name }) => name);
  // The counters come last, and replace those that copying the rows has made.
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
  let isWhole = true;
  const add = (row: AnyRow): void => {
    try {
      const rowid = table === "sqlite_sequence" ? null : (row._row ?? null);
      if (rowid === null) to.run("DELETE FROM sqlite_sequence WHERE name = ?", row.name ?? null);
      to.run(insert, rowid, ...columns.map((column) => row[column] ?? null));
    } catch (error) {
      // Half a damaged row may still be read, and then fits no constraint.
      if ([SQLITE.full, SQLITE.io].includes(resultCode(error))) throw error;
      isWhole = false;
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
    isWhole = false;
  }
  return isWhole;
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

import { Problem } from "../input/problem.ts";
import { type Database, withDatabase } from "./sqlite.ts";

/** The layout of the file itself, kept in `user_version`. Each schema inside it has a version of its own. */
export const FORMAT = 1;

/** One extension's tables. Migration n takes them from version n - 1 to n; a released one is never edited. */
export interface Schema {
  name: string;
  migrations: readonly string[];
  /** SQL that restores consistency between the tables after a salvage has lost rows. */
  repair?: string;
}

/** The schema's recorded version, if it has one. Throws if a newer release wrote the database. */
export function versionOf(db: Database, schema: Schema, file: string): number | undefined {
  const format = db.get<{ user_version: number }>("PRAGMA user_version")?.user_version ?? 0;
  const { version } =
    (format === FORMAT && db.get<{ version: number }>("SELECT version FROM schemas WHERE name = ?", schema.name)) || {};
  if (format > FORMAT || (version ?? 0) > schema.migrations.length) {
    throw new Problem(
      409,
      `${file} was written by a newer pi-belay and was left untouched. Update the pack: pi update --extensions`,
    );
  }
  return version;
}

/** Call it inside a transaction. Tables that exist without a recorded version come from a salvage. */
export function migrate(db: Database, schema: Schema, file: string): void {
  const recorded = versionOf(db, schema, file);
  const salvaged = recorded === undefined ? inferVersion(db, schema) : 0;
  db.exec(`
    CREATE TABLE IF NOT EXISTS schemas (name TEXT PRIMARY KEY, version INTEGER NOT NULL) STRICT;
    PRAGMA user_version = ${FORMAT}`);
  for (const migration of schema.migrations.slice(recorded ?? salvaged)) db.exec(migration);
  if (salvaged > 0 && schema.repair) db.exec(schema.repair);
  db.run("INSERT OR REPLACE INTO schemas VALUES (?, ?)", schema.name, schema.migrations.length);
}

/** How many of the migrations have left all their tables, columns and indexes in `db`. */
function inferVersion(db: Database, { migrations }: Schema): number {
  const shapeOf = (each: Database): string[] =>
    each
      .all<{ part: string }>(`SELECT name AS part FROM sqlite_schema UNION
        SELECT it.name || '.' || field.name FROM sqlite_schema AS it, pragma_table_xinfo(it.name) AS field`)
      .map(({ part }) => part);
  const found = new Set(shapeOf(db));
  return withDatabase(":memory:", {}, (replay) => {
    const isApplied = migrations.map((migration) => {
      replay.exec(migration);
      return shapeOf(replay).every((part) => found.has(part));
    });
    return isApplied.lastIndexOf(true) + 1;
  });
}

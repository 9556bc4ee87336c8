import type { SQLInputValue, SQLOutputValue, StatementSync } from "node:sqlite";
import { Problem } from "../input/problem.ts";
import { hasSqlite, IS_BUN, NO_SQLITE } from "../runtime/platform.ts";

export type Value = SQLInputValue;
export type AnyRow = Record<string, SQLOutputValue>;

export const SQLITE = { busy: 5, readOnly: 8, io: 10, corrupt: 11, full: 13, cannotOpen: 14, notADatabase: 26 };
export const BUSY_MS = 5000;

/** What Node's driver and Bun's have in common. */
interface Driver {
  prepare(sql: string): Pick<StatementSync, "all" | "get" | "iterate"> & { finalize?(): void };
  exec(sql: string): void;
  close(): void;
}

interface Options {
  readOnly?: boolean;
  defensive?: boolean;
}

/** A connection that behaves alike on every Node and Bun that Pi runs on. */
export class Database {
  readonly #driver: Driver;
  readonly #statements = new Map<string, ReturnType<Driver["prepare"]>>();

  constructor(file: string, options: Options = {}) {
    if (!hasSqlite()) throw new Problem(409, NO_SQLITE);
    if (IS_BUN) {
      const bun = process.getBuiltinModule("bun:sqlite") as { Database: new (file: string, options: object) => Driver };
      this.#driver = new bun.Database(file, options.readOnly ? { readonly: true } : { create: true });
    } else this.#driver = new (process.getBuiltinModule("node:sqlite").DatabaseSync)(file, options);
    this.exec(`PRAGMA busy_timeout = ${BUSY_MS}`);
  }

  exec(sql: string): void {
    this.#driver.exec(sql);
  }

  all<Row = AnyRow>(sql: string, ...values: Value[]): Row[] {
    return this.#prepared(sql).all(...bindings(sql, values)) as Row[];
  }

  get<Row = AnyRow>(sql: string, ...values: Value[]): Row | undefined {
    return (this.#prepared(sql).get(...bindings(sql, values)) ?? undefined) as Row | undefined;
  }

  /** Streams rows from one consistent snapshot. */
  *each<Row = AnyRow>(sql: string, ...values: Value[]): Generator<Row> {
    const statement = this.#driver.prepare(sql);
    try {
      yield* statement.iterate(...bindings(sql, values)) as Iterable<Row>;
    } finally {
      statement.finalize?.();
    }
  }

  /** Returns how many rows changed. Bun's own count would include those that a trigger changed. */
  run(sql: string, ...values: Value[]): number {
    this.all(sql, ...values);
    return this.get<{ rows: number }>("SELECT changes() AS rows")?.rows ?? 0;
  }

  close(): void {
    // Bun keeps the file open while any statement lives.
    for (const statement of this.#statements.values()) statement.finalize?.();
    this.#driver.close();
  }

  #prepared(sql: string): ReturnType<Driver["prepare"]> {
    const statement = this.#statements.get(sql) ?? this.#driver.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }
}

export function withDatabase<Result>(file: string, options: Options, work: (db: Database) => Result): Result {
  const db = new Database(file, options);
  try {
    return work(db);
  } finally {
    db.close();
  }
}

/** SQLite's primary result code, which is the low byte of an extended one. 0 for any other error. */
export function resultCode(error: unknown): number {
  const { errcode, errno, name } = error as { errcode?: number; errno?: number; name?: string };
  return (errcode ?? (name === "SQLiteError" ? errno : 0) ?? 0) & 0xff;
}

export function isDamage(error: unknown): boolean {
  return [SQLITE.corrupt, SQLITE.notADatabase].includes(resultCode(error));
}

/** Passes numbered parameters such as `?1` by name: Node 22.19 and 24.0 to 24.6 do not bind them by position. */
function bindings(sql: string, values: Value[]): Value[] {
  if (!/\?\d/.test(sql)) return values;
  return [Object.fromEntries(values.map((value, at) => [`?${at + 1}`, value]))] as unknown as Value[];
}

import { mkdirSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { isDiskFull } from "../fs/disk.ts";
import { messageOf } from "../text/format.ts";
import { ensurePrivateFile, isIntact, type Salvaged, salvage } from "./salvage.ts";
import { migrate, type Schema, versionOf } from "./schema.ts";
import { BUSY_MS, Database, isDamage, resultCode, SQLITE, type Value } from "./sqlite.ts";

export type { Schema };

const FULL = "cannot grow, because its disk is full. Free some space and try again";
const DAMAGED = "is damaged. Try again: what can be read of it is then salvaged";
/** What each of SQLite's result codes means to the person. */
const EXPLANATIONS: ReadonlyMap<number, string> = new Map([
  [SQLITE.busy, "is locked by another program. Try again"],
  [SQLITE.readOnly, "cannot be written. Check its permissions"],
  [SQLITE.io, "could not be read or written. Check its disk"],
  [SQLITE.corrupt, DAMAGED],
  [SQLITE.full, FULL],
  [SQLITE.cannotOpen, "cannot be opened. Check its permissions"],
  [SQLITE.notADatabase, DAMAGED],
]);

interface Connection {
  db: Database;
  /** Detects that a salvage has replaced the file since it was opened. */
  inode: bigint | undefined;
  /** An exclusive connection locks every other one out, so it is closed after each use. */
  isExclusive: boolean;
}

/** A SQLite database shared by many Pi processes. A write that has returned survives `kill -9`. */
export class Store {
  readonly #file: string;
  readonly #schema: Schema;
  readonly #warn: (message: string) => void;
  #connection: Connection | undefined;
  /** Nesting depth of the calls that are using the connection. */
  #depth = 0;
  #isWriting = false;
  #isClosed = false;

  /** A damaged file is salvaged and `warn` is told. One from a newer release is refused untouched. */
  static open(file: string, schema: Schema, warn: (message: string) => void): Store {
    const store = new Store(file, schema, warn);
    store.#use(() => {});
    return store;
  }

  private constructor(file: string, schema: Schema, warn: (message: string) => void) {
    this.#file = file;
    this.#schema = schema;
    this.#warn = warn;
  }

  all<Row>(sql: string, ...values: Value[]): Row[] {
    return this.#use((db) => db.all<Row>(sql, ...values));
  }

  get<Row>(sql: string, ...values: Value[]): Row | undefined {
    return this.#use((db) => db.get<Row>(sql, ...values));
  }

  /** Streams rows from one consistent snapshot, without blocking writers. */
  *each<Row>(sql: string, ...values: Value[]): Generator<Row> {
    try {
      this.#depth++;
      yield* this.#connected().each<Row>(sql, ...values);
    } catch (error) {
      throw this.#explain(error);
    } finally {
      this.#release();
    }
  }

  /** Returns how many rows changed. */
  run(sql: string, ...values: Value[]): number {
    return this.transaction(() => this.#use((db) => db.run(sql, ...values)));
  }

  /** Takes the write lock first, so what `work` reads cannot change under it. An inner call joins the outer one. */
  transaction<Result>(work: () => Result): Result {
    if (this.#isWriting) return work();
    return this.#use((db) =>
      inTransaction(db, () => {
        if (this.#isReplaced())
          throw new Error(`Nothing was changed: ${this.#file} has just been repaired. Try again.`);
        this.#isWriting = true;
        try {
          return work();
        } finally {
          this.#isWriting = false;
        }
      }),
    );
  }

  close(): void {
    this.#isClosed = true;
    this.#disconnect();
  }

  #use<Result>(work: (db: Database) => Result): Result {
    try {
      this.#depth++;
      return work(this.#connected());
    } catch (error) {
      throw this.#explain(error);
    } finally {
      this.#release();
    }
  }

  #release(): void {
    if (--this.#depth === 0 && this.#connection?.isExclusive) this.#disconnect();
  }

  #connected(): Database {
    if (this.#isClosed) throw new Error("This Pi session has ended.");
    if (this.#depth === 1 && this.#isReplaced()) this.#disconnect();
    this.#connection ??= this.#connect();
    return this.#connection.db;
  }

  #isReplaced(): boolean {
    return this.#connection !== undefined && this.#connection.inode !== inodeOf(this.#file);
  }

  #disconnect(): void {
    this.#connection?.db.close();
    this.#connection = undefined;
  }

  #connect(): Connection {
    mkdirSync(dirname(this.#file), { recursive: true, mode: 0o700 });
    try {
      return this.#open(false);
    } catch (error) {
      // Even a reader needs disk space for the -shm file, except in exclusive mode, which keeps that index in memory.
      if (isOutOfSpace(error, this.#file)) return this.#open(true);
      if (!isDamage(error)) throw error;
    }
    const salvaged = salvage(this.#file);
    if (salvaged) this.#warn(describeSalvage(this.#file, salvaged));
    return this.#open(false);
  }

  #open(isExclusive: boolean): Connection {
    const [file, schema] = [ensurePrivateFile(this.#file), this.#schema];
    const inode = inodeOf(file);
    const db = new Database(file);
    try {
      if (isExclusive) db.exec("PRAGMA locking_mode = EXCLUSIVE");
      const version = versionOf(db, schema, file);
      if (!isIntact(db)) throw Object.assign(new Error("it failed SQLite's check"), { errcode: SQLITE.corrupt });
      useWal(db);
      if (version !== schema.migrations.length) inTransaction(db, () => migrate(db, schema, file));
      return { db, inode, isExclusive };
    } catch (error) {
      db.close();
      throw error;
    }
  }

  #explain(error: unknown): unknown {
    // Forces the next use to reconnect, which checks and salvages the file.
    if (isDamage(error) && this.#connection) this.#connection.inode = -1n;
    const explanation = isOutOfSpace(error, this.#file) ? FULL : EXPLANATIONS.get(resultCode(error));
    if (!explanation) return error;
    return new Error(`Nothing was changed: ${this.#file} ${explanation}. SQLite says: ${messageOf(error)}.`, {
      cause: error,
    });
  }
}

function inTransaction<Result>(db: Database, work: () => Result): Result {
  db.get("BEGIN IMMEDIATE");
  try {
    const result = work();
    db.get("COMMIT");
    return result;
  } catch (error) {
    try {
      db.exec("ROLLBACK");
    } catch {
      // After some failures SQLite has rolled back by itself.
    }
    throw error;
  }
}

/** Retries by hand, because this pragma ignores busy_timeout and two processes may create the file at once. */
function useWal(db: Database): void {
  for (const deadline = Date.now() + BUSY_MS; ; ) {
    try {
      db.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
      return;
    } catch (error) {
      if (resultCode(error) !== SQLITE.busy || Date.now() > deadline) throw error;
    }
  }
}

function isOutOfSpace(error: unknown, file: string): boolean {
  const code = resultCode(error);
  return code === SQLITE.full || ([SQLITE.io, SQLITE.cannotOpen].includes(code) && isDiskFull(file));
}

function inodeOf(file: string): bigint | undefined {
  return statSync(file, { bigint: true, throwIfNoEntry: false })?.ino;
}

function describeSalvage(file: string, { backup, incomplete }: Salvaged): string {
  const outcome = !incomplete
    ? "Nothing in it could be read, so a new one was started."
    : incomplete.length > 0
      ? `All of it was salvaged but for some rows of: ${incomplete.join(", ")}.`
      : "All of it was salvaged.";
  return `${file} was damaged. ${outcome} The damaged file was kept as ${backup}.`;
}

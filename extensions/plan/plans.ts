import { nanoid } from "nanoid";
import type { Revision } from "../../lib/review/text/review.ts";
import type { Store } from "../../lib/store/store.ts";
import type { Status } from "./view.ts";

export interface Plan {
  id: string;
  file: string;
  title: string;
  status: Status;
  updatedAt: number;
  /** The name of the other agent whose plan this is, and what it will be told of the last decision. */
  guest: string | null;
  decision: string | null;
}

/** The repository's plans, and every revision that was put up for review. */
export class Plans {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Records the plan unless it is known. A conversation can outlive its database, and then brings its own id. */
  ensure(file: string, title: string, id = nanoid(12), guest?: string): Plan {
    const sql = "INSERT OR IGNORE INTO plans VALUES (?, ?, ?, 'draft', ?, ?, NULL)";
    this.#store.run(sql, id, file, title, Date.now(), guest ?? null);
    return this.get(id);
  }

  get(id: string): Plan {
    const plan = this.#store.get<Plan>("SELECT * FROM plans WHERE id = ?", id);
    if (!plan) throw new Error("This plan is no longer in the database.");
    return plan;
  }

  /** Newest first. */
  list(): Plan[] {
    return this.#store.all<Plan>("SELECT * FROM plans ORDER BY updatedAt DESC");
  }

  update(id: string, { status, title, decision }: Partial<Pick<Plan, "status" | "title" | "decision">>): void {
    const sql = `UPDATE plans SET status = coalesce(?, status), title = coalesce(?, title),
      decision = coalesce(?, decision), updatedAt = ? WHERE id = ?`;
    this.#store.run(sql, status ?? null, title ?? null, decision ?? null, Date.now(), id);
  }

  numbers(id: string): number[] {
    const sql = "SELECT number FROM plan_revisions WHERE plan = ? ORDER BY number";
    return this.#store.all<{ number: number }>(sql, id).map(({ number }) => number);
  }

  /** 0 before the first. */
  #latestNumber(id: string): number {
    const sql = "SELECT max(number) AS number FROM plan_revisions WHERE plan = ?";
    return this.#store.get<{ number: number | null }>(sql, id)?.number ?? 0;
  }

  revision(id: string, number = this.#latestNumber(id)): Revision | undefined {
    const sql = "SELECT number, markdown, text FROM plan_revisions WHERE plan = ? AND number = ?";
    return this.#store.get<Revision>(sql, id, number);
  }

  /** Puts the text up for review and returns its number. */
  submit(id: string, title: string, markdown: string, text: string): number {
    return this.#store.transaction(() => {
      this.update(id, { status: "pending", title });
      return this.#append(id, markdown, text);
    });
  }

  addRevision(id: string, markdown: string, text: string): number {
    return this.#store.transaction(() => this.#append(id, markdown, text));
  }

  /** Text that has not changed keeps the number that it has. */
  #append(id: string, markdown: string, text: string): number {
    const latest = this.revision(id);
    if (latest?.markdown === markdown) return latest.number;
    const number = (latest?.number ?? 0) + 1;
    this.#store.run("INSERT INTO plan_revisions VALUES (?, ?, ?, ?, ?)", id, number, markdown, text, Date.now());
    return number;
  }
}

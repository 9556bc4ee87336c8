import type { Needs } from "../../../../lib/hub/extension.ts";
import { isProblem, Problem } from "../../../../lib/input/problem.ts";
import { serial } from "../../../../lib/runtime/serial.ts";
import { DAY_MS } from "../../../../lib/runtime/time.ts";
import type { Store } from "../../../../lib/store/store.ts";
import { messageOf, sanitizeLine } from "../../../../lib/text/format.ts";
import { COMMENTS } from "../../position.ts";
import type { Comparison } from "../comparison.ts";
import type { RevertView } from "../view.ts";
import { digestOfFile, readDiskFile, refusal, replaceDiskFile } from "./disk.ts";
import { NEW_FILE, planRevert, type RevertRequest, type Write } from "./plan.ts";

const KEPT_DAYS = 30;
const OWN = "(review = ? OR dir = ?)";

export type RevertServices = Needs<"pi" | "session" | "offers">;

interface SavedFile {
  path: string;
  bytes: Uint8Array | null;
  mode: number | null;
  became: string;
}

/** The owner's reverts in one checkout. What a revert replaces is stored before anything is written. */
export class Reverts {
  readonly #services: RevertServices;
  readonly #store: Store;
  readonly #comparison: Comparison;
  /** A later review of the checkout can undo them too, and so can this one after the checkout has moved. */
  readonly #own: [review: string, dir: string];
  readonly #inTurn = serial();

  constructor(services: RevertServices, store: Store, review: string, comparison: Comparison) {
    this.#services = services;
    this.#store = store;
    this.#comparison = comparison;
    this.#own = [review, comparison.dir];
  }

  /** Newest first. */
  list(): RevertView[] {
    const hasCopy = "EXISTS (SELECT 1 FROM diff_reverted_files WHERE revert = id AND bytes IS NOT NULL) AS hasCopy";
    const sql = `SELECT id, path, what, at, ${hasCopy} FROM diff_reverts WHERE ${OWN} AND at > ? ORDER BY id DESC`;
    const rows = this.#store.all<RevertView>(sql, ...this.#own, Date.now() - KEPT_DAYS * DAY_MS);
    return rows.map((row) => ({ ...row, hasCopy: Boolean(row.hasCopy), isRemoval: row.what === NEW_FILE }));
  }

  /** Returns the id by which it is undone. */
  revert(request: RevertRequest): Promise<number> {
    return this.#inTurn(async () => {
      this.#assertIdle();
      const { what, writes } = await planRevert(this.#comparison, request);
      const id = this.#save(request.path, what, writes);
      try {
        await this.#write(writes);
      } catch (error) {
        if (!(isProblem(error) && error.code === "halfway")) this.#remove("id = ?", id);
        throw error;
      }
      this.#tell(
        `${what === NEW_FILE ? "removed" : "reverted"} ${what} ${request.path}`,
        "Do not make that change again unless you are asked to.",
      );
      return id;
    });
  }

  undo(id: number): Promise<void> {
    return this.#inTurn(async () => {
      const { what, path, isRemoval } = this.#find(id);
      const writes = this.#savedFiles(id).flatMap(({ path, bytes, mode, became }): Write[] => {
        const now = readDiskFile(this.#comparison.dir, path);
        const wanted = bytes ? { bytes: Buffer.from(bytes), mode } : undefined;
        // As after a revert or an undo that was cut short.
        if (digestOfFile(now) === digestOfFile(wanted)) return [];
        if (digestOfFile(now) === became) return [{ path, now, wanted }];
        const advice = "Undo any later revert of it first, or download the file as it was";
        throw refusal(path, `has changed since this revert. ${advice}`, "changed");
      });
      await this.#write(writes);
      this.#remove("id = ?", id);
      if (writes.length > 0)
        this.#tell(`undid the ${isRemoval ? "removal" : "revert"} of ${what} ${path}`, "That change is back.");
    });
  }

  /** The file as it was before the revert. */
  copy(id: number): { path: string; bytes: Uint8Array } {
    this.#find(id);
    for (const { path, bytes } of this.#savedFiles(id)) if (bytes) return { path, bytes };
    throw new Problem(404, "There was no file before this revert.");
  }

  #find(id: number): RevertView {
    const found = this.list().find((each) => each.id === id);
    if (!found) throw new Problem(404, "This revert has been undone, or is too old.");
    return found;
  }

  /** In the order for an undo. */
  #savedFiles(id: number): SavedFile[] {
    return this.#store.all("SELECT * FROM diff_reverted_files WHERE revert = ? ORDER BY rowid DESC", id);
  }

  #save(path: string, what: string, writes: Write[]): number {
    return this.#store.transaction(() => {
      this.#remove("at < ?", Date.now() - KEPT_DAYS * DAY_MS);
      const sql = "INSERT INTO diff_reverts VALUES (NULL, ?, ?, ?, ?, ?) RETURNING id";
      const [{ id } = { id: 0 }] = this.#store.all<{ id: number }>(sql, ...this.#own, path, what, Date.now());
      for (const { path, now, wanted } of writes) {
        // As a literal, because some drivers bind an empty buffer as NULL, which here means that there was no file.
        const bytes = now?.bytes.length === 0 ? "x''" : "?";
        const values = [
          id,
          path,
          ...(bytes === "?" ? [now?.bytes ?? null] : []),
          now?.mode ?? null,
          digestOfFile(wanted),
        ];
        this.#store.run(`INSERT INTO diff_reverted_files VALUES (?, ?, ${bytes}, ?, ?)`, ...values);
      }
      return id;
    });
  }

  #remove(condition: string, value: number): void {
    this.#store.transaction(() => {
      this.#store.run(
        `DELETE FROM diff_reverted_files WHERE revert IN (SELECT id FROM diff_reverts WHERE ${condition})`,
        value,
      );
      this.#store.run(`DELETE FROM diff_reverts WHERE ${condition}`, value);
    });
  }

  async #write(writes: Write[]): Promise<void> {
    const work = (): void => {
      this.#assertIdle();
      for (const [done, { path, now, wanted }] of writes.entries()) {
        try {
          replaceDiskFile(this.#comparison.dir, path, digestOfFile(now), wanted);
        } catch (error) {
          const why = (error as NodeJS.ErrnoException).code ?? messageOf(error);
          if (done === 0) throw isProblem(error) ? error : refusal(path, `could not be written (${why})`);
          const kept = `${writes[0]?.path} was written, but ${path} could not be removed (${why}).`;
          throw new Problem(409, sanitizeLine(kept), "halfway");
        }
      }
    };
    this.#assertIdle();
    await (this.#services.offers.rewind?.asPerson(work) ?? work());
  }

  /** In a turn the agent could write over the revert unawares, and the turn's checkpoint would take it for the agent's. */
  #assertIdle(): void {
    if (this.#services.session.ctx.isIdle()) return;
    throw new Problem(409, "Nothing was changed: the agent is working. Wait for it, or stop it with Escape.", "busy");
  }

  /** The agent reads it with the next prompt. */
  #tell(did: string, advice: string): void {
    const deed = sanitizeLine(did);
    const where = `in the working tree of ${this.#comparison.dir}, not in git's index or in any commit`;
    const content = `The owner ${deed}, ${where}. ${advice} Read the file again before you edit it.`;
    const details = { summary: `Diff review: you ${deed}` };
    this.#services.pi.sendMessage({ customType: COMMENTS, content, display: true, details }, { triggerTurn: false });
  }
}

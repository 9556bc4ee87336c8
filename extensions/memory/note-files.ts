import { lstatSync } from "node:fs";
import { stampOf } from "../../lib/config/files.ts";
import { readText } from "../../lib/fs/text-file.ts";
import type { Needs } from "../../lib/hub/extension.ts";
import type { Message } from "../../lib/pi/keep-in-context.ts";
import { messageOf } from "../../lib/text/format.ts";
import { linesOf, type Note, parseNotes } from "./notes.ts";
import { DEFAULT_BUDGET_BYTES, type Snapshot, snapshotOf } from "./snapshot.ts";
import type { Scope } from "./view.ts";

export const SCOPES = ["project", "global"] as const;
export const MAX_FILE_BYTES = 8 * 1024 * 1024;
const SNAPSHOT_MESSAGE = "belay-memory";
export const CHANGE_MESSAGE = "belay-memory-change";
const BOM = "\ufeff";

export interface NotesFile {
  scope: Scope;
  path: string;
  /** The byte order mark, or empty. */
  bom: string;
  lines: string[];
  notes: Note[];
  /** Why it cannot be read. It is then never written either. */
  problem?: string;
}

type NoteServices = Needs<"session" | "config" | "notices">;

/** The two files of notes as they are now, and what the conversation has been given of them. */
export class NoteFiles {
  readonly paths: Record<Scope, string>;
  readonly #services: NoteServices;
  readonly #cache = new Map<Scope, { stamp: string | undefined; source?: string; file: NotesFile }>();

  constructor(services: NoteServices, paths: Record<Scope, string>) {
    this.#services = services;
    this.paths = paths;
  }

  /** The same object for as long as the file has not changed. */
  file(scope: Scope): NotesFile {
    const path = this.paths[scope];
    const last = this.#cache.get(scope);
    const stamp = stampOf([{ path }]);
    if (last && stamp !== undefined && stamp === last.stamp) return last.file;
    try {
      const source = lstatSync(path, { throwIfNoEntry: false })
        ? readText(path, MAX_FILE_BYTES, { keepMark: true })
        : "";
      if (source.includes("\0")) throw new Error("it is not UTF-8 text");
      const file = last?.source === source ? last.file : fileOf(scope, path, source);
      this.#cache.set(scope, { stamp, source, file });
      return file;
    } catch (error) {
      return { ...fileOf(scope, path, ""), problem: `The notes in ${path} cannot be read: ${messageOf(error)}.` };
    }
  }

  async budget(): Promise<number> {
    const { config } = this.#services;
    // The settings' schema takes longer to load than all the notes.
    return config.mayBeSet("memory.budgetBytes")
      ? (await config.settings())["memory.budgetBytes"]
      : DEFAULT_BUDGET_BYTES;
  }

  async snapshot(): Promise<Snapshot | undefined> {
    const files = SCOPES.map((scope) => this.file(scope));
    for (const { problem } of files) if (problem) this.#services.notices.warnOnce(problem);
    return snapshotOf(
      files.map(({ notes }) => notes),
      await this.budget(),
    );
  }

  /** The snapshot that is in the model's context. A compaction can take it out. */
  snapshotInContext(): string | undefined {
    return this.#messages(SNAPSHOT_MESSAGE).at(-1);
  }

  /** Every snapshot and change notice in the model's context. */
  allInContext(): string | undefined {
    return this.#messages(SNAPSHOT_MESSAGE, CHANGE_MESSAGE).join("\n\n") || undefined;
  }

  #messages(...types: string[]): string[] {
    const entries = this.#services.session.ctx.sessionManager.buildContextEntries();
    return entries.flatMap((one) =>
      one.type === "custom_message" && types.includes(one.customType) ? String(one.content) : [],
    );
  }

  async snapshotIfMissing(): Promise<Message | undefined> {
    const snapshot = this.snapshotInContext() === undefined ? await this.snapshot() : undefined;
    return snapshot && messageOfSnapshot(snapshot.text);
  }
}

export function messageOfSnapshot(content: string): Message {
  return { customType: SNAPSHOT_MESSAGE, content, display: false };
}

export function fileOf(scope: Scope, path: string, source: string): NotesFile {
  const bom = source.startsWith(BOM) ? BOM : "";
  const lines = linesOf(source.slice(bom.length));
  return { scope, path, bom, lines, notes: parseNotes(scope, lines) };
}

export function sourceOf({ bom, lines }: NotesFile): string {
  return bom + lines.join("");
}

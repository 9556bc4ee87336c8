import { existsSync, mkdirSync } from "node:fs";
import { dirname } from "node:path";
import writeFileAtomic from "write-file-atomic";
import type { ReadView } from "../../lib/http/read-view.ts";
import type { Extension } from "../../lib/hub/extension.ts";
import { Problem } from "../../lib/input/problem.ts";
import { lazy } from "../../lib/runtime/lazy.ts";
import { messageOf, sanitizeLine } from "../../lib/text/format.ts";
import { holdsSecret, knownSecrets } from "../../lib/text/secrets.ts";
import { adding, applied, replacing, reverting, type Splice } from "./edits.ts";
import { Finder } from "./finder.ts";
import { type Entry, History, schema } from "./history.ts";
import { MAX_FILE_BYTES, type NoteFiles, type NotesFile, SCOPES } from "./note-files.ts";
import { gistOf, idOf, type Note, parseNotes } from "./notes.ts";
import type { Change, Scope } from "./view.ts";

export type Writer = Pick<Change, "conversation" | "by" | "isPerson" | "sources">;

/** What a call did. `isChanged` is false where the note was there already. */
export interface Outcome extends Pick<Change, "scope" | "was" | "now"> {
  isChanged: boolean;
  /** What the note stands under, which can reverse its meaning. */
  heading?: string;
  /** What keeps an undo from changing the note. */
  why?: string;
}

type Planned = Pick<Entry, "action" | "was" | "now" | "splice"> & { file: NotesFile };

/** Changes and finds notes. Each change reads its file again under the lock, so no writer loses another's. */
export class Memory {
  readonly extension: Extension;
  readonly noteFiles: NoteFiles;
  /** `/memory`, as the person types it. */
  readonly command: string;
  readonly history: () => Promise<History>;
  readonly page: () => Promise<ReadView>;
  onChange: (() => void) | undefined;
  #finder: Finder | undefined;

  constructor(noteFiles: NoteFiles, repo: string, command: string) {
    const { session, stores } = noteFiles.extension;
    this.extension = noteFiles.extension;
    this.noteFiles = noteFiles;
    this.command = command;
    this.history = lazy(async () => new History(await stores.open(schema, "all"), repo));
    this.page = lazy(async () => (await import("./routes.ts")).memoryPage(this));
    session.onEnd(() => this.#finder?.close());
  }

  search(query: string, limit: number, scope?: Scope): Note[] {
    this.#finder ??= new Finder();
    const files = SCOPES.map((each) => this.noteFiles.file(each).notes);
    return this.#finder.search(files, query, limit, scope);
  }

  async add(scope: Scope, given: string, writer: Writer): Promise<Outcome> {
    const text = await this.#accepted(given);
    return this.#change(writer, () => {
      const file = this.#writable(scope);
      // A global note holds in this project too.
      const twin = twinOf(text, [...file.notes, ...(scope === "project" ? this.noteFiles.file("global").notes : [])]);
      if (twin) return { scope: twin.scope, was: twin.text, now: twin.text, isChanged: false, heading: twin.heading };
      return { action: "add", file, was: null, now: text, splice: adding(file, text) };
    });
  }

  async update(id: string, given: string, writer: Writer): Promise<Outcome> {
    const text = await this.#accepted(given);
    return this.#change(writer, () => {
      const { file, note } = this.#locate(id);
      if (note.text === text) return { scope: note.scope, was: text, now: text, isChanged: false };
      const twin = twinOf(
        text,
        file.notes.filter((other) => other !== note && other.heading === note.heading),
      );
      const splice = replacing(file, note, twin ? undefined : text);
      return { action: "update", file, was: note.text, now: twin?.text ?? text, splice };
    });
  }

  forget(id: string, writer: Writer): Promise<Outcome> {
    return this.#change(writer, () => {
      const { file, note } = this.#locate(id);
      return { action: "forget", file, was: note.text, now: null, splice: replacing(file, note) };
    });
  }

  undo(number: number | undefined, writer: Writer): Promise<Outcome> {
    return this.#change(writer, (history) => {
      const done = number === undefined ? history.lastStanding(writer.conversation) : history.get(number);
      if (!done)
        throw new Problem(404, number === undefined ? "There is no change to undo." : `There is no change ${number}.`);
      if (done.undone) throw new Problem(409, `Change ${done.id} has been undone already.`);
      const file = this.#writable(done.scope);
      const splice = reverting(file, done.splice);
      const wasRemoved = done.splice.added.length === 0;
      const heading = done.splice.place?.heading;
      const isBack =
        wasRemoved && file.notes.some((note) => note.text === done.was && note.heading === (heading ?? note.heading));
      if (!splice || isBack) {
        history.markOvertaken(done.id);
        const why = isBack
          ? "is back already"
          : wasRemoved
            ? "has lost its place, so add it by hand"
            : "has been changed since";
        return { scope: done.scope, was: done.now ?? done.was, now: null, isChanged: false, why };
      }
      history.markUndone(done.id);
      return {
        action: "undo",
        file,
        was: wasRemoved ? null : done.now,
        now: done.was,
        splice: { ...splice, undoes: done.id },
      };
    });
  }

  /** Saves a whole file that the person has edited, unless it is no longer `from`. */
  async rewrite(from: NotesFile, source: string): Promise<boolean> {
    return (await this.history()).locked(() => {
      if (sourceOf(this.#writable(from.scope)) !== sourceOf(from)) return false;
      save(from.path, source);
      return true;
    });
  }

  async #change(writer: Writer, plan: (history: History) => Planned | Outcome): Promise<Outcome> {
    const history = await this.history();
    const saved: { file?: NotesFile; source?: string } = {};
    try {
      return history.locked(() => {
        const planned = plan(history);
        if (!("file" in planned)) return planned;
        const { file, ...entry } = planned;
        const source = applied(file, entry.splice);
        history.add({ ...entry, ...writer, scope: file.scope });
        save(file.path, source);
        Object.assign(saved, { file, source });
        const { at, lead } = entry.splice;
        const back =
          entry.action === "undo"
            ? this.noteFiles.file(file.scope).notes.find(({ from }) => from === at + lead)
            : undefined;
        return { scope: file.scope, was: entry.was, now: entry.now, isChanged: true, heading: back?.heading };
      });
    } catch (error) {
      // The commit failed, and no change may stand without its record.
      const { file, source } = saved;
      if (file)
        history.locked(() => sourceOf(this.noteFiles.file(file.scope)) === source && save(file.path, sourceOf(file)));
      throw error;
    } finally {
      this.onChange?.();
    }
  }

  /** The text as it will be read back from a file, which is what its id is made from. */
  async #accepted(given: string): Promise<string> {
    if (holdsSecret(given, knownSecrets(await this.extension.config.settings()))) {
      throw new Problem(
        400,
        "Refused: this looks like a secret, and notes go into every conversation. Note where it is kept instead.",
      );
    }
    const text = given.replace(/^[-*•] +/, "");
    const splice: Splice = adding({ lines: [], notes: [] }, text);
    const [note] = parseNotes("project", splice.added);
    if (!note) throw new Problem(400, "A note needs some words.");
    return note.text;
  }

  #writable(scope: Scope): NotesFile {
    const file = this.noteFiles.file(scope);
    if (file.problem) throw new Problem(409, `Nothing was changed. ${file.problem}`);
    return file;
  }

  #locate(typed: string): { file: NotesFile; note: Note } {
    const id = typed.replace(/[[\]#\s]/g, "").toLowerCase();
    const files = SCOPES.map((scope) => this.noteFiles.file(scope));
    for (const file of files) {
      const note = file.notes.find((each) => idOf(each) === id);
      if (note) return { file, note };
    }
    const why = files.find(({ problem }) => problem)?.problem ?? "An id changes with its note's text: search for it.";
    throw new Problem(404, `There is no note ${sanitizeLine(typed, 40)}. ${why}`);
  }
}

export function sourceOf({ mark, lines }: NotesFile): string {
  return mark + lines.join("");
}

function twinOf(text: string, notes: Note[]): Note | undefined {
  const gist = gistOf(text);
  return notes.find((note) => gistOf(note.text) === gist);
}

function save(path: string, source: string): void {
  if (Buffer.byteLength(source) > MAX_FILE_BYTES) {
    throw new Problem(413, `Nothing was changed: ${path} would be larger than 8 MiB. Remove some notes.`);
  }
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    // A file that is there keeps its mode, and a symlink to it stays one.
    writeFileAtomic.sync(path, source, existsSync(path) ? {} : { mode: 0o600 });
  } catch (error) {
    throw new Problem(409, `Nothing was changed: ${path} could not be written (${messageOf(error)}).`);
  }
}

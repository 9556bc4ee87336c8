import {
  appendFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import {
  type ExtensionContext,
  type FileEntry,
  type SessionEntry,
  SessionManager,
} from "@earendil-works/pi-coding-agent";
import { MOVED_TO, type MovedTo, WORKS_IN, type WorksIn } from "../conversation/identity.ts";
import { identityOf } from "../runtime/process.ts";

type Session = ExtensionContext["sessionManager"];

/** The folder of a `--no-session` conversation's file, since Pi can only switch to a file. */
const UNSAVED = "belay-unsaved-";
/** Pi lists only `.jsonl` files. The number is the writer's pid. */
const TEMPORARY = /^belay-(\d+)-[\w-]+\.tmp$/;

export interface SessionCopy {
  file: string;
  /** Has the session that Pi opened from the copy write to the original file. Any other session is left alone. */
  redirect(opened: Session): void;
  remove(): void;
}

/**
 * A temporary copy of the session whose header names `dir`. Pi takes a session's working directory from the header of
 * the file that it opens, and keeps it when the session is given another file.
 */
export function temporaryCopy(session: Session, dir: string): SessionCopy {
  const original = session.getSessionFile() ?? join(unsavedFolder(), "session.jsonl");
  const header = session.getHeader();
  const entries = session.getEntries();
  const copy = inMemory(session, dir, entries);
  recordCwd(copy, dir === header?.cwd ? undefined : dir);
  const file = writeTemporary(dirname(original), [copy.getHeader(), ...copy.getEntries()]);
  return {
    file,
    redirect(opened) {
      if (opened.getSessionFile() !== file) return;
      // Pi writes no file before the first message.
      if (!existsSync(original)) writeWhole(original, [header, ...entries]);
      try {
        appendFileSync(original, linesOf(opened.getEntries().slice(entries.length)));
      } finally {
        writable(opened).setSessionFile(original);
      }
    },
    remove: () => rmSync(file, { force: true }),
  };
}

/**
 * Gives the session a new file among those of `home`, where `pi --continue` and `/resume` look for it. The old file stays
 * and points to the new one, as another Pi may have it open. One that `isNew` is known to no other Pi, and is removed.
 */
export function refile(session: Session, home: string, { isNew = false } = {}): void {
  const original = session.getSessionFile();
  if (!original || original.includes(UNSAVED)) return;
  const options = { id: session.getSessionId(), parentSession: session.getHeader()?.parentSession };
  const created = SessionManager.create(home, writable(session).getCustomSessionDir(), options);
  const file = created.getSessionFile() ?? original;
  // The file also has what another Pi has written to it.
  const copy = inMemory(session, home, (existsSync(original) ? openSession(original, session) : session).getEntries());
  recordCwd(copy, session.getCwd() === home ? undefined : session.getCwd());
  writeWhole(file, [created.getHeader(), ...copy.getEntries()]);
  if (isNew) rmSync(original, { force: true });
  else if (existsSync(original)) {
    writable(session).appendCustomEntry(MOVED_TO, { session: options.id, file } satisfies MovedTo);
  }
  writable(session).setSessionFile(file);
}

/** Opens another session file as Pi would from `current`. */
export function openSession(file: string, current: Session): SessionManager {
  return SessionManager.open(file, writable(current).getCustomSessionDir());
}

/** Pi hands extensions its own `SessionManager`, under a read-only type. */
function writable(session: Session): SessionManager {
  return session as SessionManager;
}

/** Not `SessionManager.forkFrom`, which needs a file and loses the place that `/tree` went to. */
function inMemory(session: Session, dir: string, entries: SessionEntry[]): SessionManager {
  const copy = SessionManager.inMemory(dir, { id: session.getSessionId() }, entries);
  const leaf = session.getLeafId();
  if (leaf) copy.branch(leaf);
  else copy.resetLeaf();
  return copy;
}

function recordCwd(session: SessionManager, cwd: string | undefined): void {
  session.appendCustomEntry(WORKS_IN, { session: session.getSessionId(), cwd } satisfies WorksIn);
}

function unsavedFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), UNSAVED));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

function writeWhole(file: string, entries: (FileEntry | null)[]): void {
  renameSync(writeTemporary(dirname(file), entries), file);
}

/** It also clears away what a Pi that was killed has left in `folder`. */
function writeTemporary(folder: string, entries: (FileEntry | null)[]): string {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const name of readdirSync(folder)) {
    const writer = TEMPORARY.exec(name)?.[1];
    if (writer && !identityOf(Number(writer))) rmSync(join(folder, name), { force: true });
  }
  const file = resolve(folder, `belay-${process.pid}-${crypto.randomUUID()}.tmp`);
  try {
    writeFileSync(file, linesOf(entries), { flag: "wx", mode: 0o600 });
  } catch (error) {
    rmSync(file, { force: true });
    throw error;
  }
  return file;
}

function linesOf(entries: unknown[]): string {
  return entries.map((entry) => `${JSON.stringify(entry)}\n`).join("");
}

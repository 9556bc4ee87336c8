import { appendFileSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { type ExtensionContext, SessionManager } from "@earendil-works/pi-coding-agent";
import { conversationOf, MOVED_HERE, MOVED_TO, type Moved } from "../conversation/identity.ts";

type Session = ExtensionContext["sessionManager"];

/** Where the copies go under `--no-session`, since Pi can only switch to a file. */
const UNSAVED = "belay-unsaved-";

export interface SessionCopy {
  file: string;
  /** Leaves word in the original, so that resuming it finds the copy. */
  keep(): void;
  discard(): void;
}

/** Writes the whole conversation as a new session that works in `dir`. Pi's `forkFrom` needs one that is on disk. */
export function copySession(session: Session, dir: string): SessionCopy {
  const original = session.getSessionFile();
  const isSaved = original !== undefined && !original.includes(UNSAVED);
  const isUsual = isSaved && session.getSessionDir() === SessionManager.create(session.getCwd()).getSessionDir();
  const folder = isSaved ? session.getSessionDir() : original ? dirname(original) : unsavedFolder();
  const copy = SessionManager.create(dir, isUsual ? undefined : folder, { parentSession: original });
  const file = copy.getSessionFile();
  if (!file) throw new Error("Pi gave the new session no file.");

  const note = (customType: string, about: Session, other: string | undefined): object => ({
    type: "custom",
    customType,
    data: { session: about.getSessionId(), conversation: conversationOf(session), file: other } satisfies Moved,
    id: crypto.randomUUID().slice(0, 8),
    parentId: session.getLeafId(),
    timestamp: new Date().toISOString(),
  });
  write(file, [copy.getHeader(), ...session.getEntries(), note(MOVED_HERE, copy, original)]);
  return {
    file,
    keep() {
      if (!isSaved) return;
      if (!existsSync(original)) write(original, [session.getHeader(), ...session.getEntries()]);
      appendFileSync(original, linesOf([note(MOVED_TO, session, file)]));
    },
    discard: () => rmSync(file, { force: true }),
  };
}

function unsavedFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), UNSAVED));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

function write(file: string, entries: unknown[]): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileSync(file, linesOf(entries), { flag: "wx", mode: 0o600 });
}

function linesOf(entries: unknown[]): string {
  return entries.map((entry) => `${JSON.stringify(entry)}\n`).join("");
}

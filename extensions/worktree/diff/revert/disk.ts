import {
  closeSync,
  constants,
  fchmodSync,
  fstatSync,
  fsyncSync,
  lchownSync,
  lstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, join, posix } from "node:path";
import { gitMode } from "../../../../lib/changes/content.ts";
import { toBytes } from "../../../../lib/fs/byte-path.ts";
import { inFolder } from "../../../../lib/fs/in-folder.ts";
import { Problem } from "../../../../lib/input/problem.ts";
import { sanitizeLine } from "../../../../lib/text/format.ts";
import { digestOf, MAX_CONTENT_BYTES } from "../versions.ts";

// All of this is synchronous, so that nothing of Pi's comes between looking at a file and replacing it.

/** A crafted commit can hold such names, with which a path would leave the checkout or enter git's folder. */
const FORBIDDEN_NAME = /^(?:\.{0,2}|\.git[. ]*|git~1)$/i;

/** A file, or a symlink, whose bytes name its target. */
export interface DiskFile {
  bytes: Buffer;
  /** The permission bits. Null for a symlink. */
  mode: number | null;
}

export function digestOfFile(file: DiskFile | undefined): string {
  return digestOf(
    file && { bytes: file.bytes, size: file.bytes.length, mode: gitMode(file.mode === null, file.mode ?? 0) },
  );
}

export function refusal(path: string, why: string, code?: string): Problem {
  return new Problem(409, `Nothing was changed: ${sanitizeLine(path, 200)} ${why}.`, code);
}

/** What is at `path` in the checkout `root`. Throws unless that is a file, a link or nothing, reached through no link. */
export function readDiskFile(root: string, path: string): DiskFile | undefined {
  if (missingFolders(root, path).length > 0) return undefined;
  return at(root, path, (target) => {
    const found = lstatSync(target, { throwIfNoEntry: false });
    if (!found) return undefined;
    if (found.isSymbolicLink()) return { bytes: readlinkSync(target, "buffer"), mode: null };
    if (!found.isFile()) throw refusal(path, "is a folder or a submodule");
    const descriptor = openSync(target, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    try {
      const { size, mode } = fstatSync(descriptor);
      if (size > MAX_CONTENT_BYTES) throw tooLarge(path);
      return { bytes: readFileSync(descriptor), mode: mode & 0o7777 };
    } finally {
      closeSync(descriptor);
    }
  });
}

export function tooLarge(path: string): Problem {
  return refusal(path, `is over ${MAX_CONTENT_BYTES / 2 ** 20} MiB, which is too large to keep for an undo. Use git`);
}

/** Puts `file`, or nothing, in the place of what has the digest `expected`, in one rename. */
export function replaceDiskFile(root: string, path: string, expected: string, file: DiskFile | undefined): void {
  const assertUntouched = (): void => {
    if (digestOfFile(readDiskFile(root, path)) !== expected) throw refusal(path, "has changed just now", "changed");
  };
  if (!file) {
    assertUntouched();
    at(root, path, (target) => unlinkSync(target));
    return;
  }
  for (const folder of missingFolders(root, path)) {
    at(root, folder, (target, parent) => {
      mkdirSync(target);
      giveToOwner(target, `${parent}/.`);
    });
  }
  at(root, path, (target, parent) => {
    const draft = join(parent, `.belay-revert-${crypto.randomUUID()}`);
    try {
      if (file.mode === null) symlinkSync(file.bytes, draft);
      else writeNew(draft, file.bytes, file.mode);
      giveToOwner(draft, lstatSync(target, { throwIfNoEntry: false }) ? target : `${parent}/.`);
      assertUntouched();
      renameSync(draft, target);
    } finally {
      rmSync(draft, { force: true });
    }
  });
}

/** The folders of `path` that do not exist, outermost first. */
function missingFolders(root: string, path: string): string[] {
  const names = path.split("/");
  if (names.some((name) => FORBIDDEN_NAME.test(name))) throw refusal(path, "is not a path that git would write");
  const folders = names.slice(1).map((_, depth) => names.slice(0, depth + 1).join("/"));
  for (const [depth, folder] of folders.entries()) {
    const found = lstatSync(join(root, folder), { throwIfNoEntry: false });
    if (!found) return folders.slice(depth);
    if (!found.isDirectory())
      throw refusal(folder, `is now a ${found.isSymbolicLink() ? "symlink" : "file"}, not a folder`);
  }
  return [];
}

function at<Result>(root: string, path: string, work: (target: string, parent: string) => Result): Result {
  const folder = posix.dirname(path);
  return inFolder(root, folder === "." ? "" : toBytes(folder), (held) => work(join(held, basename(path)), held));
}

function writeNew(path: string, bytes: Buffer, mode: number): void {
  const descriptor = openSync(path, "wx", 0o600);
  try {
    writeFileSync(descriptor, bytes);
    fchmodSync(descriptor, mode);
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Root, as in a container, must not take the person's files from them. */
function giveToOwner(path: string, like: string): void {
  const { uid, gid } = lstatSync(like);
  if (process.getuid?.() === 0 && uid !== 0) lchownSync(path, uid, gid);
}

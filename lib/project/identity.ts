import { hash } from "node:crypto";
import { closeSync, constants, openSync, readSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { birthTimeOf } from "../fs/birth-time.ts";
import { realLocation } from "../fs/path.ts";
import { findCheckout } from "../git/checkout.ts";

const HINT_BYTES = 8192;

/** Identifies a project on disk. All of a repository's worktrees have the same identity. */
export interface Identity {
  /** The main checkout, a bare repository, or a folder outside git. */
  path: string;
  device: string;
  /** The folder's inode and birth time, which a rename keeps and no command can give to another folder. */
  folder: string;
  /** Which repository the folder holds, if any. */
  git?: string;
  /** Digests that a copy or a new clone shares. They can be forged, so a match only prompts a question. */
  hints: string[];
}

export function identify(dir: string): Identity {
  const checkout = findCheckout(dir);
  const common = checkout?.git?.common;
  if (!common) return identifyFolder(checkout?.top ?? realLocation(dir));
  return identifyFolder(basename(common) === ".git" ? dirname(common) : common, common);
}

export function identifyFolder(path: string, common?: string): Identity {
  const { dev, ino } = statSync(path, { bigint: true });
  const born = birthTimeOf(path);
  const firstLog = common && /^.+/.exec(readHead(join(common, "logs", "HEAD")))?.[0];
  const remote = common && /^\s*url\s*=\s*(\S+)/m.exec(readHead(join(common, "config")))?.[1];
  // Inodes are reused, so without a birth time the path and the first line of the reflog must match as well.
  const git = born ? common && `${statSync(common, { bigint: true }).ino}:${birthTimeOf(common)}` : firstLog;
  return {
    path,
    device: String(dev),
    folder: `${ino}:${born ?? path}`,
    git: git ? digest(git) : undefined,
    hints: [firstLog, remote].flatMap((hint) => (hint ? digest(hint) : [])),
  };
}

/** The name of a project's folders in the agent directory. */
export function stateName(path: string, key: string): string {
  return `${[...basename(path).replace(/[^\p{L}\p{N}_-]+/gu, "-")].slice(0, 40).join("")}-${digest(key)}`;
}

export function digest(text: string): string {
  return hash("sha256", text).slice(0, 10);
}

function readHead(file: string): string {
  try {
    // Without O_NONBLOCK, a FIFO in its place would never open.
    const descriptor = openSync(file, constants.O_RDONLY | constants.O_NONBLOCK);
    try {
      const start = Buffer.alloc(HINT_BYTES);
      return start.toString("latin1", 0, readSync(descriptor, start));
    } finally {
      closeSync(descriptor);
    }
  } catch {
    return "";
  }
}

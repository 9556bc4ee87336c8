// Git notes in its config which remote a branch follows, so everyday branch commands must write that file. They may,
// and afterwards the file is put back unless those notes are all that changed.
import { execFileSync } from "node:child_process";
import { chmodSync, lstatSync, readFileSync, writeFileSync } from "node:fs";
import type { Quarantined } from "./protocol.ts";
import { quarantine } from "./quarantine.ts";

interface ConfigSnapshot {
  path: string;
  bytes: Buffer;
  mode: number;
}

const BRANCH_SETTING = /^branch\..+\.([^.\n]+(?:\n[\s\S]*)?)$/;

export function snapshotConfig(path: string): ConfigSnapshot {
  return { path, bytes: readFileSync(path), mode: lstatSync(path).mode };
}

/** Restores the file unless its change is harmless, and then returns where the changed one went. */
export function restoreConfig(before: ConfigSnapshot, quarantineDir: string): Quarantined[] {
  if (isHarmless(before)) return [];
  const { path, bytes, mode } = before;
  const moved = quarantine(path, quarantineDir);
  writeFileSync(path, bytes, { flag: "wx" });
  chmodSync(path, mode);
  return [moved];
}

function isHarmless({ path, bytes, mode }: ConfigSnapshot): boolean {
  try {
    const now = lstatSync(path);
    // A second link would let a later command write the file under another name.
    if (now.mode !== mode || now.nlink !== 1) return false;
    const written = readFileSync(path);
    return written.equals(bytes) || changesOnlyTracking(entriesOf(bytes), entriesOf(written));
  } catch {
    return false;
  }
}

function changesOnlyTracking(old: string[], entries: string[]): boolean {
  const others = (all: string[]): string => all.filter((entry) => !BRANCH_SETTING.test(entry)).join("\0");
  const remotes = old.flatMap((entry) => /^remote\.(.+)\.url\n/.exec(entry)?.[1] ?? []);
  // Git takes an unknown remote for a URL, where a later push would go. A renamed branch keeps its old values.
  const harmless = [
    ...[".", ...remotes].map((name) => `remote\n${name}`),
    "rebase\ntrue",
    ...old.map((entry) => BRANCH_SETTING.exec(entry)?.[1]),
  ];
  const settings = entries.flatMap((entry) => BRANCH_SETTING.exec(entry)?.[1] ?? []);
  return (
    others(old) === others(entries) && settings.every((one) => harmless.includes(one) || /^merge\nrefs\//.test(one))
  );
}

function entriesOf(input: Buffer): string[] {
  const list = ["config", "--file", "-", "--no-includes", "--list", "--null"];
  return execFileSync("git", list, { input, encoding: "utf8", stdio: "pipe" }).split("\0");
}

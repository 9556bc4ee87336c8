import { closeSync, createReadStream, mkdirSync, openSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { typedPath } from "../../../lib/fs/tool-path.ts";
import type { Needs } from "../../../lib/hub/extension.ts";
import { count, messageOf } from "../../../lib/text/format.ts";
import { ChainCheck, type ChainResult, type Link } from "./chain.ts";
import type { AuditLog } from "./log.ts";

const MAX_EXPORT_BYTES = 500 * 1024 * 1024;

/** Writes the whole chain, since a part of it could not be verified. */
export async function exportLog(
  file: string,
  log: AuditLog,
  { session, notices, project }: Needs<"session" | "notices" | "project">,
): Promise<void> {
  const name = `audit-${new Date().toISOString().replace(/[:.]/g, "-")}.jsonl`;
  const given = file ? typedPath(file, session.ctx.cwd) : join(session.agentDir, "belay", project.repo);
  const path = statSync(given, { throwIfNoEntry: false })?.isDirectory() ? join(given, name) : given;
  const descriptor = create(path);
  let entries = 0;
  try {
    for (const { prev, hash, body } of log.links()) {
      writeFileSync(descriptor, `{"prev":"${prev}","hash":"${hash}","entry":${body}}\n`);
      entries++;
    }
  } catch (error) {
    rmSync(path);
    throw error;
  } finally {
    closeSync(descriptor);
  }
  notices.notify(`Wrote ${count(entries, "line")} to ${path}`);
}

export async function verifyLog(
  file: string,
  log: AuditLog,
  { session, notices }: Needs<"session" | "notices">,
): Promise<void> {
  const subject = file ? typedPath(file, session.ctx.cwd) : "The audit log";
  const checked = file ? await verifyFile(subject) : log.verify();
  if (!checked.ok) throw new Error(`${subject} is broken: ${checked.fault}.`);
  if (checked.count === 0) return notices.notify(`${subject} is empty.`);
  const { seq, hash } = checked.end;
  const intact = `${subject} is intact, from entry ${seq - checked.count + 1} to ${seq}. The last hash is\n${hash}`;
  if (!file) return notices.notify(intact);
  if (seq < log.oldest()) return notices.notify(`${intact}\nThis repository's log no longer reaches back that far.`);
  if (log.hashAt(seq) === hash) return notices.notify(`${intact}\nThis repository's log has the same entry ${seq}.`);
  throw new Error(
    `${subject} is intact, but this repository's log does not have its entry ${seq}. One of them was rewritten or cut short, or the file is from another repository.`,
  );
}

async function verifyFile(path: string): Promise<ChainResult> {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw new Error(`${path} is not a file.`);
  if (stats.size > MAX_EXPORT_BYTES) throw new Error(`${path} is larger than ${MAX_EXPORT_BYTES / 1024 ** 2} MiB.`);
  const check = new ChainCheck();
  const input = createReadStream(path);
  let number = 0;
  try {
    for await (const line of createInterface({ input, crlfDelay: Number.POSITIVE_INFINITY })) {
      number++;
      if (line.trim()) check.add(linkOf(line.trim()));
    }
  } catch (error) {
    throw new Error(`Line ${number} of ${path} is not a line of an export in UTF-8 (${messageOf(error)}).`);
  } finally {
    input.destroy();
  }
  return check.result();
}

function linkOf(line: string): Link {
  const { prev, hash, entry } = JSON.parse(line);
  if (typeof prev !== "string" || typeof hash !== "string" || !entry) throw new Error("it lacks prev, hash or entry");
  return { prev, hash, body: JSON.stringify(entry) };
}

function create(path: string): number {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  try {
    return openSync(path, "wx", 0o600);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    throw new Error(`${path} already exists, and was left as it is. Name another file.`);
  }
}

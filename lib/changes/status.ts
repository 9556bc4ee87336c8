import { relative, sep } from "node:path";
import { realLocation } from "../fs/path.ts";
import { findCheckout, isBare } from "../git/checkout.ts";
import { Problem } from "../input/problem.ts";
import type { GitReader } from "./reader.ts";
import type { Change, ChangeKind, Status } from "./view.ts";

const STATUS = ["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--renames"];
const UNTRACKED = ["--untracked-files=all", "--ignored=matching"];
const STRICT = ["--ignore-submodules=none"];
/** How many fields stand before the path, by the record's first character. */
const FIELDS: Readonly<Record<string, number>> = { "1": 8, "2": 9, u: 10, "?": 1, "!": 1 };

/**
 * The status of the reader's folder, which may lie anywhere in its checkout. Nothing outside a checkout. `strict` also
 * lists what only the index has, and submodules that git is told to ignore.
 */
export async function readStatus(git: GitReader, strict = false): Promise<Status | undefined> {
  const checkout = findCheckout(git.dir);
  if (!checkout || (checkout.git && isBare(checkout.git.dir))) return undefined;
  const below = relative(checkout.top, realLocation(git.dir)).replaceAll(sep, "/");
  const { text, cut } = await git.read([
    ...STATUS,
    ...UNTRACKED,
    ...(strict ? STRICT : []),
    ...(below ? ["--", "."] : []),
  ]);
  if (cut) throw new Problem(413, "git status lists too many files. Add what is generated to .gitignore.");
  return parse(text, below && `${below}/`, strict);
}

function parse(text: string, prefix: string, strict: boolean): Status {
  const status: Status = { changes: [], ignored: [] };
  const changes = new Map<string, Change>();
  const local = (path: string): string => path.slice(prefix.length).replace(/\/$/, "");
  const records = text.split("\0").values();
  for (const record of records) {
    const fields = record.split(" ");
    const [type = "", state = "", value = ""] = fields;
    if (type === "#" && state === "branch.oid" && value !== "(initial)") status.head = value;
    if (type === "#" && state === "branch.head" && value !== "(detached)") status.branch = value;
    if (!FIELDS[type]) continue;
    const path = local(fields.slice(FIELDS[type]).join(" "));
    const from = type === "2" ? local(records.next().value ?? "") : undefined;
    if (!path) continue;
    if (type === "!") status.ignored.push(path);
    // Renamed and then deleted: against HEAD, the old name is gone and the new one never was.
    else if (from && state === "RD") changes.set(from, { path: from, kind: "deleted" });
    else if (from) changes.set(path, { path, kind: "renamed", from });
    // A file that was only taken out of the index is listed twice, and is still there.
    else if (strict || type !== "1" || state !== "AD") changes.set(path, { path, kind: kindOf(type, state) });
  }
  status.changes = [...changes.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
  return status;
}

function kindOf(type: string, state: string): ChangeKind {
  if (type === "?") return "untracked";
  if (type === "u") return "conflicted";
  if (state.includes("D")) return "deleted";
  return state.includes("A") ? "added" : "modified";
}

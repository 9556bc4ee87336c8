import { Problem } from "../input/problem.ts";
import type { Store } from "../store/store.ts";
import { sanitizeLine } from "../text/format.ts";
import { LIMITS } from "./limits.ts";
import type { Verdict } from "./view.ts";

const RESERVED = /^(?:(?:the)?(?:owner|agent|user|subagent|revieweragent)|you|pi|assistant|system)$/;

export interface Reviewer {
  id: string;
  name: string;
  verdict: Verdict | null;
  /** The version of what is reviewed that the verdict is on. */
  version: string | null;
}

export function reviewersOf(store: Store, review: string): Reviewer[] {
  return store.all("SELECT id, name, verdict, version FROM reviewers WHERE review = ? ORDER BY rowid", review);
}

/** Gives the link `id` its name for the life of the review. */
export function bindName(store: Store, review: string, id: string, wanted = ""): string {
  const name = sanitizeLine(wanted);
  // Case, accents, spacing and invisible characters do not make another name.
  const key = name
    .normalize("NFKD")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]|\p{Default_Ignorable_Code_Point}/gu, "");
  if (key === "") throw new Problem(400, "Give your name with your first comment.", "name");
  if (name.length > LIMITS.name) throw new Problem(400, `A name may have ${LIMITS.name} characters.`, "name");
  if (RESERVED.test(key)) throw new Problem(409, `"${name}" is reserved. Pick another name.`, "name");
  const sql = "INSERT OR IGNORE INTO reviewers (id, review, name, nameKey) VALUES (?, ?, ?, ?)";
  if (store.run(sql, id, review, name, key) === 0) {
    const advice = "Pick another name or, if that was you, ask the owner for a new link under it.";
    throw new Problem(409, `"${name}" is taken in this review. ${advice}`, "name");
  }
  return name;
}

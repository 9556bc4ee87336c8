import { join } from "node:path";
import { readLoosely } from "../../../lib/fs/text-file.ts";

const MAX_BYTES = 1024 * 1024;

/** Whether the `.gitattributes` at the top of a checkout names that filter. It starts no git. */
export function hasFilter(dir: string, filter: string): boolean {
  try {
    return new RegExp(`^[^#].*\\sfilter=${filter}\\b`, "m").test(readLoosely(join(dir, ".gitattributes"), MAX_BYTES));
  } catch {
    return false;
  }
}

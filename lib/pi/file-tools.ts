import { pathToFileURL } from "node:url";
import { VERSION } from "@earendil-works/pi-coding-agent";

/** Whether Pi's file tools drop a leading `@`. Its completion then marks each file with one, which the model repeats. */
export const DROPS_MENTION = VERSION.startsWith("1.10.");

/** An absolute path in a form that leaves Pi's file tools nothing to trim, flatten or expand. */
export function literalPath(path: string): string {
  return /[^\S ]| $/.test(path) ? pathToFileURL(path).href : path;
}

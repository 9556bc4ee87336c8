import { Problem } from "../input/problem.ts";
import { sanitizeLine } from "../text/format.ts";

export interface DocumentSource {
  bytes: Uint8Array;
  /** What errors call it. Its extension counts only where the content does not tell the format. */
  name: string;
  /** The HTTP header, with its charset. */
  contentType?: string;
  /** Where it was fetched from. Links become absolute, and an empty page is no error. */
  url?: string;
}

export interface Converted {
  markdown: string;
  /** "pdf", "html", "docx", "text", … */
  format: string;
  title?: string;
  /** A doubt about the result that its reader should know of. It quotes nothing from the document. */
  warning?: string;
  /** A page has a password field in its content, and not just in a header or sidebar. */
  asksPassword?: true;
}

export const DAMAGED = "it is cut off or damaged. Get a fresh copy.";
export const ENCRYPTED = "it is encrypted. Save a copy without the password.";

/** For parsers, which give the cause. `convertDocument` puts the file's name before it. */
export function unreadable(cause: string): Problem {
  return new Problem(415, cause);
}

export function cannotRead(name: string, cause: string): Problem {
  return new Problem(415, `Cannot read ${sanitizeLine(name, 500)}: ${cause}`);
}

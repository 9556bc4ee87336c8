import type { Converted } from "../../../lib/documents/convert.ts";
import type { Download } from "./download.ts";

/** A page with more text than this has something to say, whatever else is on it. */
const THIN_CHARS = 600;
const BARE_CHARS = 15;

const PASSWORD_FIELD = /<input\b[^<>]{0,500}\btype\s*=\s*["']?password/i;
const LOGIN_PATH = /\/(?:log_?-?in|sign_?-?in|sso|authorize)(?:[/.]|$)/i;
const SCRIPT = /<script\b/i;
const EMPTY_ROOT = /<div\b[^<>]{0,200}\bid=["']?(?:root|app|__next|__nuxt)\b[^<>]{0,200}>\s*<\/div>|<app-root\b/i;
/** A plea on behalf of the comments or the search box says nothing about the page. */
const PLEA =
  /(?:(?:enable|turn on|requires?|needs?) javascript|javascript (?:is required|is disabled|enabled))(?![^.]{0,80}\b(?:comments?|disqus|search)\b)/i;
const SPINNER = /^\W*(?:(?:loading|please wait|one moment|just a moment)\W*)+$|^\W*loading\b.{0,30}(?:\.{3}|…)\W*$/gim;

const NEEDS_LOGIN = "This page needs a login, and web_fetch has no cookies. Ask the user for its text.";
const NEEDS_SCRIPT = "This page needs JavaScript, which web_fetch does not run. Look for an API or another source.";

/** What stands between the model and the page that it asked for, if anything does. */
export function detectAccessBlock(
  asked: URL,
  { url, status, headers, bytes }: Download,
  page?: Converted,
): string | undefined {
  if (headers.get("cf-mitigated") === "challenge") return `A check for robots is in the way. ${NEEDS_SCRIPT}`;
  if (status === 401) return NEEDS_LOGIN;
  if (page?.format !== "html") return undefined;
  const html = bytes.toString("latin1");
  const text = page.markdown.replace(/\]\([^\s()]*\)/g, "").trim();
  const isThin = text.length < THIN_CHARS;
  const wasSentToLogin = LOGIN_PATH.test(url.pathname) && !LOGIN_PATH.test(asked.pathname);
  if (wasSentToLogin && (isThin || PASSWORD_FIELD.test(html))) return NEEDS_LOGIN;
  if (!isThin) return undefined;
  const isBare = text.replace(SPINNER, "").trim().length < BARE_CHARS;
  if (page.asksPassword || (isBare && PASSWORD_FIELD.test(html))) return NEEDS_LOGIN;
  const isShell = isBare || EMPTY_ROOT.test(html) || PLEA.test(html);
  return isShell && SCRIPT.test(html) ? NEEDS_SCRIPT : undefined;
}

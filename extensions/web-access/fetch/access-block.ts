import type { Converted } from "../../../lib/documents/convert.ts";
import type { Download } from "./download.ts";

/** A page with more text than this has real content, whatever else is on it. */
const SHORT_CHARS = 600;
const BLANK_CHARS = 15;

const PASSWORD_FIELD = /<input\b[^<>]{0,500}\btype\s*=\s*["']?password/i;
const LOGIN_PATH = /\/(?:log_?-?in|sign_?-?in|sso|authorize)(?:[/.]|$)/i;
const SCRIPT = /<script\b/i;
const EMPTY_ROOT = /<div\b[^<>]{0,200}\bid=["']?(?:root|app|__next|__nuxt)\b[^<>]{0,200}>\s*<\/div>|<app-root\b/i;
/** "Please enable JavaScript", unless that is only for the comments or the search box. */
const ASKS_FOR_JAVASCRIPT =
  /(?:(?:enable|turn on|requires?|needs?) javascript|javascript (?:is required|is disabled|enabled))(?![^.]{0,80}\b(?:comments?|disqus|search)\b)/i;
const LOADING_TEXT =
  /^\W*(?:(?:loading|please wait|one moment|just a moment)\W*)+$|^\W*loading\b.{0,30}(?:\.{3}|…)\W*$/gim;

const NEEDS_LOGIN = "This page needs a login, and web_fetch has no cookies. Ask the user for its text.";
const NEEDS_SCRIPT = "This page needs JavaScript, which web_fetch does not run. Look for an API or another source.";

/** Tells the model if a login, a bot check or a need for JavaScript kept it from the page that it asked for. */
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
  const isShort = text.length < SHORT_CHARS;
  const wasSentToLogin = LOGIN_PATH.test(url.pathname) && !LOGIN_PATH.test(asked.pathname);
  if (wasSentToLogin && (isShort || PASSWORD_FIELD.test(html))) return NEEDS_LOGIN;
  if (!isShort) return undefined;
  const isBlank = text.replace(LOADING_TEXT, "").trim().length < BLANK_CHARS;
  if (page.asksPassword || (isBlank && PASSWORD_FIELD.test(html))) return NEEDS_LOGIN;
  const isAppShell = isBlank || EMPTY_ROOT.test(html) || ASKS_FOR_JAVASCRIPT.test(html);
  return isAppShell && SCRIPT.test(html) ? NEEDS_SCRIPT : undefined;
}

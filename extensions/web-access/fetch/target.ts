// @ts-expect-error The Fetch standard's list, which undici keeps and gives no types.
import { badPortsSet } from "undici/lib/web/fetch/constants.js";
import { count } from "../../../lib/text/format.ts";
import { refusal } from "../refusal.ts";
import { type AllowedPrivateHosts, literalRefusal } from "./address.ts";

const MAX_URL_CHARS = 8000;

/** The URL as it would be requested, or why it cannot be. Nothing is looked up. */
export function checkTarget(given: string, allowed: AllowedPrivateHosts): URL | string {
  if (given.length > MAX_URL_CHARS) return `a URL may have ${count(MAX_URL_CHARS, "character")} at most.`;
  const url = URL.parse(given);
  if (url?.protocol === "file:") return "web_fetch reads no files. Use read or read_doc.";
  if (!url || !/^https?:$/.test(url.protocol))
    return "web_fetch needs a whole URL that starts with https:// or http://.";
  if (url.username || url.password) return "web_fetch sends no user name or password. Leave them out of the URL.";
  if (badPortsSet.has(url.port)) return `port ${url.port} belongs to another protocol, and browsers refuse it too.`;
  url.hash = "";
  return literalRefusal(url, allowed) ?? url;
}

export function targetOf(given: string, allowed: AllowedPrivateHosts): URL {
  const checked = checkTarget(given, allowed);
  if (typeof checked === "string") throw refusal(checked);
  return checked;
}

/** GitHub's page for a file is a JavaScript app, so the raw file is fetched in its place. */
export function rawFileOf(url: URL): URL {
  const file = /^\/([^/]+\/[^/]+)\/(?:blob|raw)\/([^/]+\/.+)/.exec(url.pathname);
  if (!file || !/^(?:www\.)?github\.com$/.test(url.host)) return url;
  return new URL(`https://raw.githubusercontent.com/${file[1]}/${file[2]}`);
}

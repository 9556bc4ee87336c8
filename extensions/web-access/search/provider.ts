import { STATUS_CODES } from "node:http";
import { unescape as decodePercents } from "node:querystring";
import type { Settings } from "../../../lib/config/settings.ts";
import { MIB } from "../../../lib/documents/limits.ts";
import { readBody, USER_AGENT } from "../body.ts";

const MAX_BYTES = 4 * MIB;
const MAX_REST_SECONDS = 3600;
export const BAD_KEY = "the key was rejected";
export const NO_QUOTA = "the quota is spent";
const FAULTS: Readonly<Record<number, string>> = { 401: BAD_KEY, 402: NO_QUOTA };

export type ProviderName = Settings["search.providers"][number];

export interface Hit {
  url: string;
  title?: string | null;
  snippet?: string | null;
  date?: string | null;
}

export interface Search {
  query: string;
  count: number;
  signal: AbortSignal;
}

/** Returns no hits only where the provider said that there are none. Anything else throws. */
export type Provider = (search: Search) => Promise<Hit[]>;

/** A search that a provider did not answer. The message is ours; `said` is the provider's own text. */
export class Failure extends Error {
  readonly said: string;
  /** How long to back off from the provider. */
  readonly restSeconds: number;
  /** A retry cannot help: the person must fix a key, a quota or a setting. */
  readonly needsPerson: boolean;

  constructor(message: string, { said = "", restSeconds = 0, needsPerson = false } = {}) {
    super(message);
    this.said = said;
    this.restSeconds = restSeconds;
    this.needsPerson = needsPerson;
  }
}

export interface Reply {
  status: number;
  headers: Headers;
  text: string;
}

/** One request through Pi's own `fetch`, so its proxy applies. A redirect is never followed: it would take the key along. */
export async function request(
  url: string | URL,
  init: RequestInit,
  query: Record<string, string> = {},
): Promise<Reply> {
  const target = new URL(url);
  for (const [name, value] of Object.entries(query)) target.searchParams.set(name, value);
  const sent = new Headers(init.headers);
  sent.set("User-Agent", USER_AGENT);
  if (target.username) {
    const login = decodePercents(`${target.username}:${target.password}`);
    sent.set("Authorization", `Basic ${Buffer.from(login).toString("base64")}`);
    Object.assign(target, { username: "", password: "" });
  }
  const response = await fetch(target, { ...init, headers: sent, redirect: "manual" });
  const { status, headers } = response;
  const text = (await readBody(response.body, MAX_BYTES)).toString();
  if (status >= 300 && status < 400) throw new Failure(`it redirects (HTTP ${status}), which is never followed`);
  return { status, headers, text };
}

/** Throws for a status that is not a success. `fault` names what the person must fix. */
export function checkStatus({ status, headers, text }: Reply, fault = FAULTS[status]): void {
  if (status < 300) return;
  const meaning = fault ?? (status === 429 ? "rate limited" : STATUS_CODES[status]) ?? "it failed";
  throw new Failure(`${meaning} (HTTP ${status})`, {
    needsPerson: fault !== undefined,
    said: headers.get("content-type")?.includes("html") ? "" : text,
    restSeconds: Math.min(Number(headers.get("retry-after")) || 0, MAX_REST_SECONDS),
  });
}

export function notUnderstood(): Failure {
  return new Failure("its answer was not understood");
}

/** DuckDuckGo and SearXNG take a word such as `!important` for an order to search elsewhere. */
export function withoutBangs(query: string): string {
  return query.replace(/(?<=^|\s)!+(?=\w)/g, "");
}

import { STATUS_CODES } from "node:http";
import type { Settings } from "../../../lib/config/schema.ts";
import { MIB, readBody, USER_AGENT } from "../body.ts";

const MAX_BYTES = 4 * MIB;
const MAX_REST_SECONDS = 3600;
const MEANINGS: Readonly<Record<number, string>> = {
  401: "the key was rejected",
  402: "the quota is spent",
  429: "rate limited",
};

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

/** A provider's no. The message is ours; `said` is the provider's own text. */
export class Failure extends Error {
  readonly said: string;
  /** How long to leave the provider alone. */
  readonly restSeconds: number;

  constructor(message: string, { said = "", restSeconds = 0 } = {}) {
    super(message);
    this.said = said;
    this.restSeconds = restSeconds;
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
    const login = decodeURIComponent(`${target.username}:${target.password}`);
    sent.set("Authorization", `Basic ${Buffer.from(login).toString("base64")}`);
    Object.assign(target, { username: "", password: "" });
  }
  const response = await fetch(target, { ...init, headers: sent, redirect: "manual" });
  const { status, headers } = response;
  const text = (await readBody(response, MAX_BYTES)).toString();
  if (status >= 300 && status < 400) throw new Failure(`it redirects (HTTP ${status}), which is never followed`);
  return { status, headers, text };
}

/** Throws for a status that is not a success. `meaning` is the provider's own reading of it. */
export function checkStatus({ status, headers, text }: Reply, meaning = MEANINGS[status]): void {
  if (status < 300) return;
  throw new Failure(`${meaning ?? STATUS_CODES[status] ?? "it failed"} (HTTP ${status})`, {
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

import { randomInt } from "node:crypto";
import { version } from "../../../lib/build/pack.ts";
import { messageOf, sanitizeLine } from "../../../lib/text/format.ts";
import { ChannelError } from "../channel.ts";

/** The version of Tencent's client whose protocol this speaks. */
const PROTOCOL = [2, 4, 9];
const EXPIRED = -14;
const IDS = ["message_id", "msg_id", "svr_id"];
const NEVER_CONNECTED = /^(?:ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(?:NET|HOST)UNREACH|UND_ERR_CONNECT_TIMEOUT)$/;

interface ApiRequest {
  /** Without a body, it is a GET. */
  body?: object;
  token?: string;
  timeoutMs: number;
  signal?: AbortSignal;
}

/** One call of the iLink API. Its errors come as HTTP 200. */
export async function callApi(base: string, path: string, options: ApiRequest): Promise<Record<string, unknown>> {
  const { body, token, timeoutMs, signal } = options;
  const headers = {
    "iLink-App-Id": "bot",
    "iLink-App-ClientVersion": String(PROTOCOL.reduce((number, part) => number * 256 + part)),
    ...(body && {
      "Content-Type": "application/json",
      AuthorizationType: "ilink_bot_token",
      "X-WECHAT-UIN": btoa(String(randomInt(2 ** 32))),
    }),
    ...(token && { Authorization: `Bearer ${token}` }),
  };
  const about = token && {
    base_info: { channel_version: `${PROTOCOL.join(".")}/pi-belay-${version()}`, bot_agent: `pi-belay/${version()}` },
  };
  const init = { method: body ? "POST" : "GET", headers, body: body && JSON.stringify({ ...body, ...about }) };
  const text = await request(`${base.replace(/\/$/, "")}/ilink/bot/${path}`, init, timeoutMs, signal, (response) =>
    response.text(),
  );

  const answer = parse(text);
  const codes = [answer.ret, answer.errcode].filter(Boolean);
  if (codes.includes(EXPIRED)) throw new ChannelError("expired", "the login has expired");
  if (codes.length > 0)
    throw new ChannelError("refused", sanitizeLine(`WeChat said ${codes[0]} ${answer.errmsg ?? ""}`, 200));
  return answer;
}

/** Its errors say whether the request may have arrived. It follows no redirect, which would leak the token. */
export async function request<Result>(
  url: string,
  init: RequestInit,
  timeoutMs: number,
  signal: AbortSignal | undefined,
  read: (response: Response) => Promise<Result>,
): Promise<Result> {
  const timeout = AbortSignal.timeout(timeoutMs);
  try {
    const response = await fetch(url, {
      ...init,
      redirect: "manual",
      signal: AbortSignal.any([timeout, signal ?? timeout]),
    });
    if (response.ok) return await read(response);
    await response.body?.cancel();
    const detail = response.headers.get("x-error-message") ?? response.headers.get("x-error-code") ?? "";
    throw new ChannelError(
      response.status < 500 ? "refused" : "failed",
      sanitizeLine(`HTTP ${response.status} ${detail}`, 200),
    );
  } catch (error) {
    if (error instanceof ChannelError) throw error;
    if (timeout.aborted) throw new RequestTimeout("unsure", `no answer in ${Math.round(timeoutMs / 1000)} s`);
    const cause = (error as Error).cause as NodeJS.ErrnoException | undefined;
    throw new ChannelError(
      NEVER_CONNECTED.test(cause?.code ?? "") ? "failed" : "unsure",
      cause?.code ?? messageOf(error),
    );
  }
}

export class RequestTimeout extends ChannelError {}

/** Checks a URL that the service gave: it must be HTTPS, or have the protocol of the configured one. */
export function checkAddress(url: string, configured: string): string {
  const { protocol } = URL.parse(url) ?? {};
  if (protocol === "https:" || protocol === new URL(configured).protocol) return url;
  throw new ChannelError("refused", "WeChat named an address that is not HTTPS");
}

/** Keeps ids as strings, because they are 64-bit integers that a number would round. */
function parse(text: string): Record<string, unknown> {
  try {
    const keepDigits = (key: string, value: unknown, context?: { source?: string }): unknown =>
      IDS.includes(key) && typeof value === "number" ? context?.source : value;
    return { ...JSON.parse(text, keepDigits) };
  } catch {
    throw new ChannelError("unsure", "the answer was not JSON");
  }
}

import { randomInt } from "node:crypto";
import { version } from "../../../lib/build/pack.ts";
import { messageOf, sanitizeLine } from "../../../lib/text/format.ts";
import { ChannelFault } from "../channel.ts";

/** The version of Tencent's client whose protocol this speaks. */
const PROTOCOL = [2, 4, 9];
const EXPIRED = -14;
const IDS = ["message_id", "msg_id", "svr_id"];

export interface Request {
  /** Without one, it is a GET. */
  body?: object;
  token?: string;
  timeoutMs: number;
  signal?: AbortSignal;
}

/** One call of the iLink API. Its errors come as HTTP 200. */
export async function callApi(
  base: string,
  path: string,
  { body, token, timeoutMs, signal }: Request,
): Promise<Record<string, unknown>> {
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
  if (codes.includes(EXPIRED)) throw new ChannelFault("expired", "the login has expired");
  if (codes.length > 0)
    throw new ChannelFault("refused", sanitizeLine(`WeChat said ${codes[0]} ${answer.errmsg ?? ""}`, 200));
  return answer;
}

/** A request whose failure says what may be assumed of it. It follows no redirect, which would carry the token along. */
export async function request<Result>(
  url: string,
  init: RequestInit,
  timeoutMs: number,
  signal: AbortSignal | undefined,
  read: (response: Response) => Promise<Result>,
): Promise<Result> {
  const overdue = AbortSignal.timeout(timeoutMs);
  try {
    const response = await fetch(url, {
      ...init,
      redirect: "manual",
      signal: AbortSignal.any([overdue, signal ?? overdue]),
    });
    if (response.ok) return await read(response);
    await response.body?.cancel();
    const detail = response.headers.get("x-error-message") ?? response.headers.get("x-error-code") ?? "";
    throw new ChannelFault(
      response.status < 500 ? "refused" : "failed",
      sanitizeLine(`HTTP ${response.status} ${detail}`, 200),
    );
  } catch (error) {
    if (error instanceof ChannelFault) throw error;
    if (overdue.aborted) throw new Overdue("unsure", `no answer in ${Math.round(timeoutMs / 1000)} s`);
    const cause = (error as Error).cause as NodeJS.ErrnoException | undefined;
    const neverLeft = /^(?:ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(?:NET|HOST)UNREACH|UND_ERR_CONNECT_TIMEOUT)$/.test(
      cause?.code ?? "",
    );
    throw new ChannelFault(neverLeft ? "failed" : "unsure", cause?.code ?? messageOf(error));
  }
}

export class Overdue extends ChannelFault {}

/** The service names further addresses. None may be less safe than the one that the person set. */
export function checkAddress(url: string, configured: string): string {
  const { protocol } = URL.parse(url) ?? {};
  if (protocol === "https:" || protocol === new URL(configured).protocol) return url;
  throw new ChannelFault("refused", "WeChat named an address that is not HTTPS");
}

/** An id is a 64-bit number, which would lose its last digits as one. */
function parse(text: string): Record<string, unknown> {
  try {
    const keepDigits = (key: string, value: unknown, context?: { source?: string }): unknown =>
      IDS.includes(key) && typeof value === "number" ? context?.source : value;
    return { ...JSON.parse(text, keepDigits) };
  } catch {
    throw new ChannelFault("unsure", "the answer was not JSON");
  }
}

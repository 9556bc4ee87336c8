import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { callApi, checkAddress } from "./api.ts";

const MAX_CODES = 3;
const LOGIN_MS = 480_000;
const POLL_MS = 35_000;
const PAUSE_MS = 1000;

export const credentials = z.object({
  token: z.string().min(1),
  bot: z.string().min(1),
  owner: z.string().min(1),
  baseUrl: z.url(),
});
export type Credentials = z.output<typeof credentials>;

const qr = z.object({ qrcode: z.string().min(1), qrcode_img_content: z.string().min(1).max(1000) });
const text = z.string().nullish();
const progress = z.object({
  status: text,
  redirect_host: text,
  bot_token: text,
  ilink_bot_id: text,
  ilink_user_id: text,
  baseurl: text,
});

export interface LoginUi {
  /** `content` is to be shown as a QR code. `why` says what became of the last one. */
  show(content: string, why: string | undefined): void;
  tell(news: string): void;
  /** Asks for the digits that the phone shows. No answer ends the login. */
  askDigits(wereWrong: boolean): Promise<string | undefined>;
}

interface LoginRequest {
  loginUrl: string;
  /** Returned as it is if WeChat says that this bot is bound already. */
  saved: Credentials | undefined;
  ui: LoginUi;
  signal: AbortSignal;
}

export async function logIn(request: LoginRequest): Promise<Credentials> {
  const { loginUrl, saved, ui, signal } = request;
  const deadline = Date.now() + LOGIN_MS;
  let why: string | undefined;
  for (let codes = 0; codes < MAX_CODES; codes++) {
    const body = { local_token_list: saved ? [saved.token] : [] };
    const answer = await callApi(loginUrl, "get_bot_qrcode?bot_type=3", { body, timeoutMs: POLL_MS, signal });
    const code = qr.safeParse(answer).data;
    if (!code) throw new Error("WeChat gave no QR code");
    ui.show(code.qrcode_img_content, why);
    const outcome = await pollStatus(request, code.qrcode, deadline);
    if (typeof outcome !== "string") return outcome;
    why = outcome;
  }
  throw new Error(`none of ${MAX_CODES} QR codes was confirmed`);
}

/** Returns the credentials, or why a new QR code is needed. */
async function pollStatus(request: LoginRequest, qrcode: string, deadline: number): Promise<Credentials | string> {
  const { loginUrl, saved, ui, signal } = request;
  let [base, wasScanned] = [loginUrl, false];
  let digits: string | undefined;
  while (Date.now() < deadline) {
    const query = new URLSearchParams({ qrcode, ...(digits && { verify_code: digits }) });
    // A poll that fails is as good as one that says to wait.
    const answer = await callApi(base, `get_qrcode_status?${query}`, { timeoutMs: POLL_MS, signal }).catch(() => ({}));
    signal.throwIfAborted();
    const { status, redirect_host, bot_token, ilink_bot_id, ilink_user_id, baseurl } =
      progress.safeParse(answer).data ?? {};

    if (status?.includes("need_verifycode")) {
      digits = await ui.askDigits(digits !== undefined);
      if (!digits) throw new Error("no digits were given");
      continue;
    }
    if (status === "expired") return "That code has expired.";
    if (status === "verify_code_blocked") return "The digits were wrong too often.";
    if (status === "binded_redirect") {
      if (saved) return saved;
      throw new Error("WeChat says that this bot is bound already, and gave no credentials");
    }
    if (status === "confirmed") {
      const baseUrl = checkAddress(baseurl || base, loginUrl);
      const given = credentials.safeParse({ token: bot_token, bot: ilink_bot_id, owner: ilink_user_id, baseUrl });
      if (!given.success) throw new Error("WeChat confirmed it, but did not name the token, the bot and its owner");
      return given.data;
    }
    if (status === "scaned") {
      digits = undefined;
      if (!wasScanned) ui.tell("Scanned. Confirm it on the phone.");
      wasScanned = true;
    }
    if (status === "scaned_but_redirect" && redirect_host) base = `${new URL(loginUrl).protocol}//${redirect_host}`;
    await sleep(PAUSE_MS, undefined, { signal });
  }
  throw new Error("it was not confirmed within 8 minutes");
}

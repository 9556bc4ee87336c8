import { homedir } from "node:os";
import { join } from "node:path";
import { quote } from "../../../../lib/shell/quote.ts";
import { sanitizeLine } from "../../../../lib/text/format.ts";
import { visible } from "../../detail.ts";
import type { Finding, PolicyContext } from "../../rules/finding.ts";
import { checkLogin } from "../../rules/logins.ts";
import { decide } from "../requests.ts";
import type { Answer, BrokerContext, Call } from "./call.ts";

export interface LoginRequest {
  /** Its name in `guard.allow.credentials`. */
  entry: string;
  /** What would run, for the question and the record. */
  shown: string;
  /** What else it needs a yes for, under a key of its own. */
  also?: { key: string; check(policy: PolicyContext): Finding[] };
  isOptional?: boolean;
}

/** Returns the refusal, unless the person lets the call use their credentials. */
export async function askForLogin(
  { run }: Call,
  context: BrokerContext,
  request: LoginRequest,
): Promise<Answer | undefined> {
  const { entry, shown, also, isOptional } = request;
  const isGranted = run.command.credentials.includes(entry) && !run.job;
  const refusal = await decide(context.requests, run, {
    key: `${entry}\0${also?.key ?? ""}`,
    what: `\`${sanitizeLine(entry, 60)}\` with the user's credentials`,
    record: { tool: "credentials", command: shown },
    detail: `${visible(shown)}\n\nOnly that program gets your login. It is run by:`,
    check: (policy) => [...(isGranted ? [] : checkLogin(entry, policy)), ...(also?.check(policy) ?? [])],
    isOptional,
  });
  return refusal && { kind: "refused", reason: refusal.reason };
}

export function commandLine(words: string[]): string {
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : quote(word))).join(" ");
}

export function inHome(...paths: string[]): string[] {
  return paths.map((path) => join(homedir(), path));
}

/** Where the desktop keeps the passwords that programs ask it for. */
export function keychains(): string[] {
  return [...inHome("Library/Keychains"), "/Library/Keychains"];
}

import type { Needs } from "../../../lib/hub/extension.ts";
import type { Action } from "../../../lib/policy/action.ts";
import type { Deny } from "../../../lib/policy/rule.ts";
import type { Approvals } from "../approvals.ts";
import { visible } from "../detail.ts";
import type { Finding, PolicyContext } from "../rules/finding.ts";
import type { Run } from "./run.ts";

export interface RequestServices extends Needs<"gate" | "offers"> {
  approvals: Approvals;
  policy(): Promise<PolicyContext>;
}

/** Something that a running command wants, and may need a yes for. */
export interface Request {
  /** One answer serves every request of a run with this key. */
  key: string;
  /** Such as "the connection to example.com". */
  what: string;
  /** How the record shows it. */
  record: { tool: "connection"; address: string } | { tool: "credentials" | "config"; command: string };
  /** Shown above the command. */
  detail?: string;
  check(policy: PolicyContext): Finding[] | Promise<Finding[]>;
  /** The command has another way, so a no is not reported. */
  isOptional?: boolean;
}

/** Judges a request, asks the person if need be, and records the verdict. Returns the refusal, if it is one. */
export function decide(services: RequestServices, run: Run, request: Request): Promise<Deny | undefined> {
  const answer = run.answers.get(request.key) ?? judge(services, run, request);
  run.answers.set(request.key, answer);
  return answer;
}

async function judge(services: RequestServices, run: Run, request: Request): Promise<Deny | undefined> {
  const { gate, offers, approvals } = services;
  const { call: id, source } = run.command;
  if (id === undefined) return { kind: "deny", reason: "this is a trial." };
  const policy = await services.policy();
  const findings = await request.check(policy);
  const detail = [request.detail, run.job && `Background job ${run.job}:`, visible(source)]
    .filter(Boolean)
    .join("\n\n");
  const verdict = findings.length > 0 ? approvals.verdict(findings, policy, "command", detail) : undefined;
  // A client may give up while its question waits, and the model must not take that for a dead service.
  const waiting = `The user had not yet answered about ${request.what}. Run it again, with a longer timeout if it has one.`;
  if (verdict?.kind === "ask") run.refusals.add(waiting);
  const refusal = verdict?.kind === "ask" ? await gate.ask(verdict, run.ended.signal) : verdict;
  if (!run.ended.signal.aborted) run.refusals.delete(waiting);
  if (refusal && !request.isOptional && !run.refusals.has(waiting))
    run.refusals.add(`Refused: ${request.what}, because ${refusal.reason}`);

  const { record } = request;
  const call = { tool: record.tool, input: record.tool === "connection" ? {} : { command: record.command } };
  const action: Action | undefined =
    record.tool === "connection" ? { ...call, id, info: undefined, kind: "fetch", url: record.address } : undefined;
  await offers.audit?.record({ type: "verdict", ...call, action, verdict: refusal ?? { kind: "allow" } });
  return refusal;
}

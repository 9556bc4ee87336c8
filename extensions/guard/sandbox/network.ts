import ipaddr from "ipaddr.js";
import { hostMatches } from "../../../lib/http/host.ts";
import type { Needs } from "../../../lib/hub/extension.ts";
import type { Ask, Deny } from "../../../lib/policy/rule.ts";
import type { Approvals } from "../approvals.ts";
import { checkHost } from "../rules/calls.ts";
import { concern, type PolicyContext } from "../rules/finding.ts";
import { hostName } from "./known-hosts.ts";

/** Cloud metadata services that lie outside the link-local range. They hand out credentials. */
const METADATA = ["100.100.100.200", "168.63.129.16", "192.0.0.192", "fd00:ec2::254", "fd20:ce::254"];

interface NetworkServices extends Needs<"gate" | "offers"> {
  approvals: Approvals;
  policy(): Promise<PolicyContext>;
  usualHosts(policy: PolicyContext): Promise<string[]>;
}

/** Decides each connection that a confined command makes. */
export class Network {
  readonly #services: NetworkServices;
  /** The commands that may use the network now, by call. */
  readonly #commands = new Map<string, string>();
  /** An answer holds until they have all ended: an install opens many connections, and retries a refused one. */
  readonly #answers = new Map<string, Promise<Deny | undefined>>();
  /** Withdraws any open question once they have all ended. */
  #ended = new AbortController();

  constructor(services: NetworkServices) {
    this.#services = services;
  }

  opened(id: string, command: string): void {
    this.#commands.set(id, command);
  }

  closed(id: string): void {
    this.#commands.delete(id);
    if (this.#commands.size > 0) return;
    this.#answers.clear();
    this.#ended.abort();
    this.#ended = new AbortController();
  }

  async refusal(name: string, port: number): Promise<string | undefined> {
    const id = [...this.#commands.keys()].at(-1);
    if (!id) return "read-only commands have no network";
    const host = hostName(name, port);
    const answer = this.#answers.get(host) ?? this.#decide(host, id);
    this.#answers.set(host, answer);
    return (await answer)?.reason;
  }

  async #decide(host: string, id: string): Promise<Deny | undefined> {
    const { gate, offers } = this.#services;
    const { signal } = this.#ended;
    const verdict = await this.#judge(host);
    const refusal = verdict?.kind === "ask" ? await gate.ask(verdict, signal) : verdict;
    const call = { tool: "connection", input: {} };
    const action = { ...call, id, info: undefined, kind: "fetch" as const, url: host };
    await offers.audit?.record({ type: "verdict", ...call, action, verdict: refusal ?? { kind: "allow" } });
    return refusal;
  }

  async #judge(host: string): Promise<Ask | Deny | undefined> {
    const policy = await this.#services.policy();
    const commands = [...this.#commands.values()].join("\n\n");
    if (isMetadata(host)) return { kind: "deny", reason: `${host} hands out credentials.`, flag: "credential" };
    const listed = checkHost(host, policy);
    if (listed.length > 0) return this.#services.approvals.verdict(listed, policy, "command", commands);
    const isAllowed = (each: string): boolean =>
      policy.allowed.hosts.some((entry) => hostMatches(entry.replace(/^localhost\b/, "127.0.0.1"), each));
    if (isAllowed(host) || policy.settings["guard.level"] === "full") return undefined;
    const usual = await this.#services.usualHosts(policy);
    const offered = usual.includes(host)
      ? usual.filter((each) => !isAllowed(each) && checkHost(each, policy).length === 0)
      : [host];
    const why = `connects to ${host}${usual.includes(host) ? ", one of your package registries or git remotes" : ""}`;
    return this.#services.approvals.verdict([concern(why, "hosts", ...offered)], policy, "command", commands);
  }
}

export function isMetadata(host: string): boolean {
  const name = URL.parse(`http://${host}`)?.hostname.replace(/^\[|\]$/g, "") ?? "";
  if (!ipaddr.isValid(name)) return false;
  const address = ipaddr.process(name);
  return address.range() === "linkLocal" || METADATA.includes(address.toString());
}

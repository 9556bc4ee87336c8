import { editSetting } from "../../lib/config/edit.ts";
import type { Settings } from "../../lib/config/settings.ts";
import type { Needs } from "../../lib/hub/extension.ts";
import type { Ask, Deny } from "../../lib/policy/rule.ts";
import { messageOf, sanitizeLine } from "../../lib/text/format.ts";
import { APPROVAL_ENTRY, approvalsIn } from "./approval-entries.ts";
import type { AllowEntry, Finding, PolicyContext } from "./rules/finding.ts";
import { SIGN } from "./rules/logins.ts";

type List = keyof Settings["guard.allow"];
type ApprovalServices = Needs<"pi" | "session" | "config" | "notices">;

const MAX_QUOTED = 200;
const WORDING: Record<List, (entry: string) => string> = {
  commands: (entry) => `\`${sanitizeLine(entry, 60)}\``,
  tools: (entry) => `the ${entry} tool`,
  paths: (entry) => `using ${entry}`,
  hosts: (entry) => `reaching ${entry}`,
  outside: (entry) => `\`${sanitizeLine(entry, 60)}\` outside the sandbox`,
  credentials: (entry) =>
    entry === SIGN ? "signing commits and tags" : `\`${sanitizeLine(entry, 60)}\` with your credentials`,
  sockets: (entry) => `reaching ${entry}`,
};

/** What the person has said yes to: in their settings, or for this conversation, which a resume keeps. */
export class Approvals {
  readonly #services: ApprovalServices;
  readonly #approved: AllowEntry[];

  constructor(services: ApprovalServices) {
    this.#services = services;
    this.#approved = approvalsIn(services.session);
  }

  allowed(settings: Settings): Settings["guard.allow"] {
    if (this.#approved.length === 0) return settings["guard.allow"];
    const allowed = structuredClone(settings["guard.allow"]);
    for (const { list, entry } of this.#approved) allowed[list].push(entry);
    return allowed;
  }

  /** The first refusal among `findings`, or else one question about all of them. */
  verdict(
    findings: Finding[],
    { allowed: before }: PolicyContext,
    subject: "command" | "call",
    detail: string,
  ): Ask | Deny {
    const denial = findings.find((finding) => finding.kind === "deny");
    if (denial) return denial;
    const concerns = findings.filter((finding) => finding.kind === "concern");
    const wanted = concerns.flatMap((each) => each.entries);
    const entries = [...new Map(wanted.map((each) => [JSON.stringify(each), each])).values()];
    const additions = entries.map(
      ({ list, entry }) =>
        `${entry.length > MAX_QUOTED ? "the whole script" : JSON.stringify(entry)} to guard.allow.${list}`,
    );
    // Some concerns are raised even though their entry is allowed. A yes to another call's question cannot cover those.
    const isNew = concerns.every((each) => each.entries.some(({ list, entry }) => !before[list].includes(entry)));
    const reasons = [...new Set(concerns.map(({ why }) => sanitizeLine(why)))];
    return {
      kind: "ask",
      question: {
        title: `This ${subject} ${reasons.join(", and ")}. Allow it?`,
        detail,
        lasting: entries.map(({ list, entry }) => WORDING[list](entry)).join(", "),
      },
      instead: `Do without it, or tell the user, who can add ${additions.join(" and ")} in belay.json.`,
      isGranted: async () => {
        const allowed = this.allowed(await this.#services.config.settings());
        return isNew && entries.every(({ list, entry }) => allowed[list].includes(entry));
      },
      onYes: (scope) => {
        if (scope === "once") return;
        if (scope === "always" && this.#save(entries)) return;
        this.#approved.push(...entries);
        this.#services.pi.appendEntry(APPROVAL_ENTRY, entries);
      },
    };
  }

  #save(entries: AllowEntry[]): boolean {
    try {
      for (const { list, entry } of entries) {
        editSetting(this.#services.session.agentDir, "guard.allow", [list], (now = []) => [
          ...new Set([...(now as string[]), entry]),
        ]);
      }
      return true;
    } catch (error) {
      this.#services.notices.notify(`${messageOf(error)} The yes holds for this conversation.`, "warning");
      return false;
    }
  }
}

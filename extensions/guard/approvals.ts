import { editSetting } from "../../lib/config/edit.ts";
import type { Settings } from "../../lib/config/settings.ts";
import type { Needs } from "../../lib/hub/extension.ts";
import type { Ask, Deny } from "../../lib/policy/rule.ts";
import { messageOf, sanitizeLine } from "../../lib/text/format.ts";
import { approvalsIn, GRANTS } from "./grants.ts";
import type { AllowEntry, Finding, PolicyContext } from "./rules/finding.ts";

type List = keyof Settings["guard.allow"];

const MAX_QUOTED = 200;
const WORDING: Record<List, (entry: string) => string> = {
  commands: (entry) => `\`${sanitizeLine(entry, 60)}\``,
  tools: (entry) => `the ${entry} tool`,
  paths: (entry) => `using ${entry}`,
  hosts: (entry) => `reaching ${entry}`,
  outside: (entry) => `\`${sanitizeLine(entry, 60)}\` outside the sandbox`,
};

/** What the person has said yes to: in their settings, or for this conversation, which a resume keeps. */
export class Approvals {
  readonly #services: Needs<"pi" | "session" | "config" | "notices">;
  readonly #granted: AllowEntry[];

  constructor(services: Needs<"pi" | "session" | "config" | "notices">) {
    this.#services = services;
    this.#granted = approvalsIn(services.session);
  }

  allowed(settings: Settings): Settings["guard.allow"] {
    if (this.#granted.length === 0) return settings["guard.allow"];
    const allowed = structuredClone(settings["guard.allow"]);
    for (const { list, entry } of this.#granted) allowed[list].push(entry);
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
    const grants = [
      ...new Map(concerns.flatMap((each) => each.grants).map((grant) => [JSON.stringify(grant), grant])).values(),
    ];
    const additions = grants.map(
      ({ list, entry }) =>
        `${entry.length > MAX_QUOTED ? "the whole script" : JSON.stringify(entry)} to guard.allow.${list}`,
    );
    // A concern may stand although its entry is allowed, and then no later yes settles it.
    const isNew = concerns.every((each) => each.grants.some(({ list, entry }) => !before[list].includes(entry)));
    const whys = [...new Set(concerns.map(({ why }) => sanitizeLine(why)))];
    return {
      kind: "ask",
      question: {
        title: `This ${subject} ${whys.join(", and ")}. Allow it?`,
        detail,
        lasting: grants.map(({ list, entry }) => WORDING[list](entry)).join(", "),
      },
      instead: `Do without it, or tell the user, who can add ${additions.join(" and ")} in belay.json.`,
      isGranted: async () => {
        const allowed = this.allowed(await this.#services.config.settings());
        return isNew && grants.every(({ list, entry }) => allowed[list].includes(entry));
      },
      onYes: (scope) => {
        if (scope === "once") return;
        if (scope === "always" && this.#save(grants)) return;
        this.#granted.push(...grants);
        this.#services.pi.appendEntry(GRANTS, grants);
      },
    };
  }

  #save(grants: AllowEntry[]): boolean {
    try {
      for (const { list, entry } of grants) {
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

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Question } from "../../lib/ask.ts";
import { editSetting } from "../../lib/config/edit.ts";
import type { Settings } from "../../lib/config/schema.ts";
import { messageOf } from "../../lib/format.ts";
import type { Extension } from "../../lib/hub/extension.ts";
import type { Hub } from "../../lib/hub/hub.ts";
import type { Ask } from "../../lib/policy/gate.ts";

const ENTRY = "belay-guard-grant";

type List = keyof Settings["guard.allow"];

/** One entry of `guard.allow`, which a lasting yes adds. */
export interface Grant {
  list: List;
  entry: string;
}

const WORDING: Record<List, (entry: string) => string> = {
  commands: (entry) => `\`${entry}\``,
  tools: (entry) => `the ${entry} tool`,
  paths: (entry) => `writing ${entry}`,
  hosts: (entry) => `reaching ${entry}`,
  outside: (entry) => `\`${entry}\` outside the sandbox`,
};

/** What the person has said yes to: in their settings, or for this conversation, which a resume keeps. */
export class Approvals {
  readonly #pi: ExtensionAPI;
  readonly #hub: Hub;
  readonly #granted: Grant[];

  constructor({ pi, hub }: Extension) {
    this.#pi = pi;
    this.#hub = hub;
    this.#granted = hub.ctx.sessionManager
      .getEntries()
      .flatMap((entry) => (entry.type === "custom" && entry.customType === ENTRY ? (entry.data as Grant[]) : []));
  }

  allowed(list: List, settings: Settings): string[] {
    return [
      ...settings["guard.allow"][list],
      ...this.#granted.filter((grant) => grant.list === list).map(({ entry }) => entry),
    ];
  }

  /** A question whose lasting yes adds `grants`. With none, a yes counts once. */
  ask(question: Omit<Question, "lasting">, grants: Grant[]): Ask {
    const additions = grants.map(({ list, entry }) => `${JSON.stringify(entry)} to guard.allow.${list}`);
    return {
      kind: "ask",
      question: { ...question, lasting: grants.map(({ list, entry }) => WORDING[list](entry)).join(", ") || undefined },
      instead: `Do without it, or tell the user${grants.length > 0 ? `, who can add ${additions.join(" and ")} in belay.json` : ""}.`,
      onYes: (scope) => {
        if (scope === "once") return;
        if (scope === "always" && this.#save(grants)) return;
        this.#granted.push(...grants);
        this.#pi.appendEntry(ENTRY, grants);
      },
    };
  }

  #save(grants: Grant[]): boolean {
    try {
      for (const { list, entry } of grants) {
        editSetting(this.#hub.agentDir, "guard.allow", [list], (now = []) => [
          ...new Set([...(now as string[]), entry]),
        ]);
      }
      return true;
    } catch (error) {
      this.#hub.notify(`${messageOf(error)} The yes holds for this conversation.`, "warning");
      return false;
    }
  }
}

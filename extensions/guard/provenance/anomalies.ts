import { isAbsolute, resolve, sep } from "node:path";
import { realLocation } from "../../../lib/fs/path.ts";
import type { Decided } from "../../../lib/hub/offers.ts";
import type { Action } from "../../../lib/policy/action.ts";

const WINDOW_MINUTES = 5;
const WINDOW_MS = WINDOW_MINUTES * 60_000;

/** How many of each within the window make a warning. */
const SIGNS = {
  credential: { threshold: 1, warning: "The agent tried to reach a credential path, and was refused." },
  refusal: { threshold: 5, warning: `The agent was refused 5 times within ${WINDOW_MINUTES} minutes.` },
  outsideRead: {
    threshold: 30,
    warning: `The agent read 30 different paths outside the workspace within ${WINDOW_MINUTES} minutes.`,
  },
};

type Sign = keyof typeof SIGNS;

/** Looks for signs of prompt injection. It warns, at most once a window for each sign. */
export class AnomalyDetector {
  readonly #workspace: string;
  readonly #seen = new Map<Sign, Map<unknown, number>>();
  readonly #warnedAt = new Map<Sign, number>();

  constructor(cwd: string) {
    this.#workspace = realLocation(cwd);
  }

  observe({ action, verdict }: Decided & { type: "verdict" }, now = Date.now()): string[] {
    // Only distinct things count, and every refusal is distinct.
    const once = [Symbol()];
    if (verdict.kind === "allow") return this.#count("outsideRead", action ? this.#outside(action) : [], now);
    // Trying a change in plan mode is an ordinary mistake.
    if (verdict.flag === "read-only") return [];
    return [
      ...this.#count("credential", verdict.flag === "credential" ? once : [], now),
      ...this.#count("refusal", once, now),
    ];
  }

  #count(sign: Sign, things: unknown[], now: number): string[] {
    if (things.length === 0 || now - (this.#warnedAt.get(sign) ?? -WINDOW_MS) < WINDOW_MS) return [];
    const recent = new Map([...(this.#seen.get(sign) ?? [])].filter(([, at]) => now - at < WINDOW_MS));
    for (const thing of things) recent.set(thing, now);
    this.#seen.set(sign, recent);
    if (recent.size < SIGNS[sign].threshold) return [];
    this.#warnedAt.set(sign, now);
    return [SIGNS[sign].warning];
  }

  #outside(action: Action): string[] {
    const words = action.kind === "run" ? action.script.commands.flatMap(({ args }) => args) : [];
    const named = words.flatMap(({ value }) => {
      if (value.startsWith("~/")) return value;
      return isAbsolute(value) || value.startsWith("../") ? resolve(this.#workspace, value) : [];
    });
    return (action.kind === "read" ? action.paths : named).filter(
      (path) => !(path + sep).startsWith(this.#workspace + sep),
    );
  }
}

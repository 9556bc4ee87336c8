import { Problem } from "../../input/problem.ts";
import { LIMITS } from "../limits.ts";

const MINUTE_MS = 60_000;

/** How often each link has written in the last minute. */
export class WriteRate {
  readonly #writes = new Map<string, number[]>();

  /** Throws if the link has to wait. */
  count(id: string): void {
    const now = Date.now();
    const recent = (this.#writes.get(id) ?? []).filter((at) => at > now - MINUTE_MS);
    if (recent.length >= LIMITS.writesPerMinute) {
      throw new Problem(
        429,
        `A link may write ${LIMITS.writesPerMinute} times a minute. Wait a moment, then try again.`,
      );
    }
    this.#writes.set(id, [...recent, now]);
  }
}

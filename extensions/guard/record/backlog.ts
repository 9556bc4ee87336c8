import { count, messageOf } from "../../../lib/text/format.ts";
import type { AuditEvent, Origin } from "./entry.ts";
import type { Log } from "./log.ts";

const MAX_WAITING = 1000;

/** The way into the log. While that cannot be written, as on a full disk, entries wait here with their times. */
export class Backlog {
  /** Why the last attempt to write failed. */
  fault: string | undefined;
  readonly #log: () => Promise<Log>;
  readonly #origin: Origin;
  readonly #waiting: { event: AuditEvent; at: number }[] = [];
  #dropped = 0;

  constructor(log: () => Promise<Log>, origin: Origin) {
    this.#log = log;
    this.#origin = origin;
  }

  /** Writes it after those that wait. Only if that fails is `mayWait` asked. Returns whether it is kept. */
  async add(event: AuditEvent, mayWait: () => boolean): Promise<boolean> {
    const at = Date.now();
    if (await this.flush(event)) return true;
    if (!mayWait()) return false;
    if (this.#waiting.length < MAX_WAITING) this.#waiting.push({ event, at });
    else this.#dropped++;
    return true;
  }

  async flush(last?: AuditEvent): Promise<boolean> {
    if (!last && this.#waiting.length === 0) return true;
    try {
      const log = await this.#log();
      for (let next = this.#waiting[0]; next; next = this.#waiting[0]) {
        log.append(this.#origin, next.event, next.at);
        this.#waiting.shift();
      }
      const detail = `The log could not be written for a while, and lacks ${count(this.#dropped, "record")}.`;
      if (this.#dropped > 0) log.append(this.#origin, { type: "warning", detail });
      this.#dropped = 0;
      if (last) log.append(this.#origin, last);
      this.fault = undefined;
    } catch (error) {
      this.fault = messageOf(error).replace(/^Nothing was changed: /, "");
    }
    return this.fault === undefined;
  }
}

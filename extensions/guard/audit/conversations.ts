import { sanitizeLine } from "../../../lib/text/format.ts";
import type { Conversation, Entry } from "./entry.ts";
import type { AuditLog } from "./log.ts";

const BATCH = 2000;
const MAX_TITLE_CHARS = 120;

/** A summary of each conversation in the log. Each call reads only what has been added since the last. */
export class Conversations {
  readonly #log: AuditLog;
  readonly #all = new Map<string, Conversation>();
  #oldest = 0;
  #read = 0;

  constructor(log: AuditLog) {
    this.#log = log;
  }

  /** The most recently active first. */
  list(): Conversation[] {
    const oldest = this.#log.oldest();
    if (oldest !== this.#oldest) {
      this.#all.clear();
      this.#oldest = oldest;
      this.#read = 0;
    }
    for (let batch = this.#next(); batch.length > 0; batch = this.#next()) for (const entry of batch) this.#add(entry);
    return [...this.#all.values()].sort((one, other) => other.last - one.last);
  }

  #next(): Entry[] {
    const { entries, through } = this.#log.after(this.#read, BATCH);
    this.#read = through;
    return entries;
  }

  #add(entry: Entry): void {
    const { conversation: id, seq, at } = entry;
    if (!id) return;
    const one = this.#all.get(id) ?? { id, title: "", first: seq, last: seq, at, calls: 0, refused: 0, warnings: 0 };
    this.#all.set(id, Object.assign(one, { last: seq, at }));
    if (entry.type === "prompt") one.title ||= sanitizeLine(entry.detail, MAX_TITLE_CHARS);
    if (entry.type === "verdict" && entry.tool !== "connection") one.calls++;
    if (entry.type === "verdict" && entry.verdict === "deny") one.refused++;
    if (entry.type === "warning" || entry.type === "stop") one.warnings++;
  }
}

import type { AgentToolResult, ToolExecutionEndEvent } from "@earendil-works/pi-coding-agent";
import type { Config } from "../../../lib/config/config.ts";
import { textOf } from "../../../lib/conversation/entries.ts";
import type { Outcome } from "../../../lib/conversation/outcome.ts";
import { MIB } from "../../../lib/documents/limits.ts";
import type { Needs } from "../../../lib/hub/extension.ts";
import { DAY_MS } from "../../../lib/runtime/time.ts";
import type { Schema, Store } from "../../../lib/store/store.ts";
import { sanitizeLine, stripControlChars } from "../../../lib/text/format.ts";
import { isSubagent } from "../provenance-entry.ts";
import { keysOf, withoutKeys } from "../search/keys.ts";
import type { Summary } from "../terminal.ts";
import type { CallResult, Source } from "./view.ts";

export const RETENTION = { days: 14, calls: 500 };
const MAX_IMAGE_CHARS = MIB / 2;

const schema: Schema = {
  name: "web-access",
  migrations: [
    `CREATE TABLE sources (
       id INTEGER PRIMARY KEY AUTOINCREMENT,
       at INTEGER NOT NULL,
       kind TEXT NOT NULL,
       target TEXT NOT NULL,
       outcome TEXT NOT NULL,
       summary TEXT NOT NULL,
       caller TEXT NOT NULL,
       text TEXT NOT NULL,
       image TEXT
     ) STRICT`,
  ],
};

/** The repository's searches and fetches. Every Pi that works in it writes here, subagents too. */
export class SourceStore {
  readonly #config: Config;
  readonly #store: Store;

  constructor({ config, stores }: Needs<"config" | "stores">) {
    this.#config = config;
    this.#store = stores.open(schema);
    this.#prune();
  }

  /** Takes the result as it ended, so the gate's refusals and other extensions' changes are in it. */
  async add(target: string, { toolName, result }: ToolExecutionEndEvent, { outcome, reason }: Outcome): Promise<void> {
    const { content, details } = result as AgentToolResult<Partial<Summary> | undefined>;
    const keys = keysOf(await this.#config.settings(), process.env);
    const safe = (text: string): string => stripControlChars(withoutKeys(text, keys));
    const text = safe(textOf(content));
    const image = content.filter((part) => part.type === "image").find(({ data }) => data.length <= MAX_IMAGE_CHARS);
    this.#store.run(
      "INSERT INTO sources (at, kind, target, outcome, summary, caller, text, image) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
      Date.now(),
      toolName === "web_search" ? "search" : "fetch",
      sanitizeLine(safe(target).replace(/\/\/[^/\s]*@/, "//"), 2000),
      outcome === "ran" ? "ok" : outcome,
      sanitizeLine(safe(reason ?? details?.summary ?? text.split("\n", 1).join()), 300),
      isSubagent() ? "subagent" : "agent",
      text,
      image ? `data:${image.mimeType};base64,${image.data}` : null,
    );
    this.#prune();
  }

  list(): Source[] {
    return this.#store.all("SELECT id, at, kind, target, outcome, summary, caller FROM sources ORDER BY id DESC");
  }

  given(id: number): CallResult | undefined {
    return this.#store.get("SELECT text, image FROM sources WHERE id = ?", id);
  }

  clear(): void {
    this.#store.run("DELETE FROM sources");
  }

  #prune(): void {
    this.#store.run(
      "DELETE FROM sources WHERE at < ? OR id <= (SELECT max(id) FROM sources) - ?",
      Date.now() - RETENTION.days * DAY_MS,
      RETENTION.calls,
    );
  }
}

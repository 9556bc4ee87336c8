import { join } from "node:path";
import type { Session } from "../hub/session.ts";
import type { CurrentProject } from "../project/current.ts";
import type { Notices } from "../terminal/notices.ts";
import type { Schema, Store } from "./store.ts";

/** Opens the pack's databases, and closes them with the session. */
export class Stores {
  readonly #session: Session;
  readonly #project: CurrentProject;
  readonly #notices: Notices;

  constructor(session: Session, project: CurrentProject, notices: Notices) {
    this.#session = session;
    this.#project = project;
    this.#notices = notices;
  }

  /** The repository's database, or the one that spans them, with `schema` up to date. */
  async open(schema: Schema, scope: "repository" | "all" = "repository"): Promise<Store> {
    const { Store } = await import("./store.ts");
    const file = join(this.#session.agentDir, "belay", scope === "all" ? "" : this.#project.repo, "state.db");
    const store = Store.open(file, schema, (message) => this.#notices.notify(message, "warning"));
    this.#session.onEnd(() => store.close());
    return store;
  }
}

import { join } from "node:path";
import type { Session } from "../hub/session.ts";
import type { CurrentProject } from "../project/current.ts";
import type { Notices } from "../terminal/notices.ts";
import { type Schema, Store } from "./store.ts";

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

  /** Opens this repository's database, or the one shared by all, and migrates it to `schema`. */
  open(schema: Schema, scope: "repository" | "all" = "repository"): Store {
    const dir = scope === "all" ? join(this.#session.agentDir, "belay") : this.#project.stateDir;
    const store = Store.open(join(dir, "state.db"), schema, (message) => this.#notices.notify(message, "warning"));
    this.#session.onEnd(() => store.close());
    return store;
  }
}

import { join } from "node:path";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../text/format.ts";
import { Projects } from "./projects.ts";
import type { ProjectServices } from "./question.ts";

/** The project that this conversation works on. */
export class CurrentProject {
  readonly #services: ProjectServices;
  #repo: string | undefined;
  #willReload: Promise<boolean | undefined> | undefined;

  constructor(services: ProjectServices) {
    this.#services = services;
  }

  /** Names the project's state. All its worktrees share it, so a move keeps it. A folder outside git gets its own. */
  get repo(): string {
    this.#repo ??= this.#find();
    return this.#repo;
  }

  get stateDir(): string {
    return join(this.#services.session.agentDir, "belay", this.repo);
  }

  start(pi: ExtensionAPI): void {
    // Holds a prompt until the question about orphaned state is answered, so that it runs with the right notes.
    pi.on("input", async ({ text, source }) => {
      const { session } = this.#services;
      if (session.localCtx.mode !== "tui" || source === "extension") return undefined;
      const willReload = this.#willReload;
      this.#willReload = undefined;
      if (!(await willReload)) return undefined;
      session.localCtx.ui.setEditorText(text);
      return { action: "handled" };
    });
  }

  #find(): string {
    const { session, notices } = this.#services;
    const { repo, isUndecided } = new Projects(session.agentDir, session.ctx.cwd).find();
    // Not awaited: while it starts, Pi reads no answer from an RPC client.
    if (isUndecided && !session.subagent) {
      this.#willReload = import("./question.ts")
        .then(({ askAboutOrphan }) => askAboutOrphan(this.#services, repo))
        .catch((error) => void notices.notify(messageOf(error), "error"));
    }
    return repo;
  }
}

import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../text/format.ts";
import { Projects } from "./projects.ts";
import type { QuestionServices } from "./question.ts";

/** The project that this conversation works on. */
export class CurrentProject {
  readonly #services: QuestionServices;
  #repo: string | undefined;
  #answer: Promise<"reloads" | undefined> | undefined;

  constructor(services: QuestionServices) {
    this.#services = services;
  }

  /** Names the project's state. All its worktrees share it, so a move keeps it. A folder outside git gets its own. */
  get repo(): string {
    this.#repo ??= this.#find();
    return this.#repo;
  }

  start(pi: ExtensionAPI): void {
    // A prompt on the command line must not run without the notes that the person is being asked about.
    pi.on("input", async ({ text, source }) => {
      const { session } = this.#services;
      if (session.localCtx.mode !== "tui" || source === "extension") return undefined;
      const answer = this.#answer;
      this.#answer = undefined;
      if ((await answer) !== "reloads") return undefined;
      session.localCtx.ui.setEditorText(text);
      return { action: "handled" };
    });
  }

  #find(): string {
    const { session, notices } = this.#services;
    const { repo, isUndecided } = new Projects(session.agentDir, session.ctx.cwd).find();
    // Not awaited: while it starts, Pi reads no answer from an RPC client.
    if (isUndecided && !session.subagent) {
      this.#answer = import("./question.ts")
        .then(({ askAboutStray }) => askAboutStray(this.#services, repo))
        .catch((error) => void notices.notify(messageOf(error), "error"));
    }
    return repo;
  }
}

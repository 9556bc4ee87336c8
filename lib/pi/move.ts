import type { ExtensionAPI, ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { RebindableApi } from "./rebindable-api.ts";
import { copySession } from "./session-copy.ts";

/** One passage of the running extensions from a Pi session to its copy in another folder. */
export class Move {
  /** Resolves when the extensions have a session again. */
  readonly over: Promise<void>;
  /** Stands in for the session's context meanwhile. It is never idle. */
  readonly ctx: ExtensionContext;

  readonly #running: ReadonlyMap<string, RebindableApi>;
  readonly #offered = new Map<string, ExtensionAPI>();
  readonly #settle: (ctx: ExtensionContext | undefined) => void;
  #isOver = false;

  /** `settle` gets the new session's context, or nothing if the old one stays. */
  constructor(
    from: ExtensionContext,
    running: ReadonlyMap<string, RebindableApi>,
    settle: (ctx?: ExtensionContext) => void,
  ) {
    const { promise, resolve } = Promise.withResolvers<void>();
    this.over = promise;
    this.ctx = { ...from, isIdle: () => false };
    this.#running = running;
    this.#settle = (ctx) => {
      this.#isOver = true;
      settle(ctx);
      for (const pi of running.values()) pi.release();
      resolve();
    };
  }

  /** Pi has loaded a running extension anew. Only its `pi` is wanted. */
  offer(name: string, pi: ExtensionAPI): void {
    this.#offered.set(name, pi);
    pi.on("session_start", (_event, ctx) => this.#arrive(ctx));
  }

  async run(from: ExtensionCommandContext, dir: string): Promise<void> {
    const home = from.cwd;
    for (const pi of this.#running.values()) pi.hold();
    try {
      const there = await this.#switch(from, dir);
      if (this.#isOver) return;
      // Without the pack there would be no guard, and no way back.
      await this.#switch(there, home);
      throw new Error(`Pi does not load pi-belay in ${dir}. Install it for all projects (pi install, without -l).`);
    } finally {
      if (!this.#isOver) this.#settle(undefined);
    }
  }

  async #switch(from: ExtensionCommandContext, dir: string): Promise<ExtensionCommandContext> {
    const copy = copySession(from.sessionManager, dir);
    let next: ExtensionCommandContext | undefined;
    this.#offered.clear();
    await from.switchSession(copy.file, {
      withSession: async (ctx) => {
        next = ctx;
      },
    });
    if (!next) {
      copy.discard();
      throw new Error("Another extension stopped the change of folder.");
    }
    copy.keep();
    return next;
  }

  async #arrive(ctx: ExtensionContext): Promise<void> {
    const pairs = [...this.#running].map(([name, lasting]) => ({ lasting, pi: this.#offered.get(name) }));
    const first = pairs[0]?.pi;
    if (this.#isOver || !first || pairs.some(({ pi }) => !pi)) return;
    // Pi goes by its command line and its defaults again, whatever the person has chosen since.
    const { model, thinkingLevel } = this.ctx;
    if (model && (model.id !== ctx.model?.id || model.provider !== ctx.model.provider)) await first.setModel(model);
    if (thinkingLevel && thinkingLevel !== ctx.thinkingLevel) first.setThinkingLevel(thinkingLevel);
    for (const { lasting, pi } of pairs) if (pi) lasting.rebind(pi);
    this.#settle(ctx);
  }
}

import type { ExtensionAPI, ExtensionCommandContext, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { RebindableApi } from "./rebindable-api.ts";
import { type SessionCopy, temporaryCopy } from "./session-file.ts";

/** One change of the working directory. Pi needs a new session for that, into which this carries the running extensions. */
export class Move {
  /** Resolves when the extensions have a session again. */
  readonly finished: Promise<void>;
  /** Stands in for the session's context meanwhile. It is never idle. */
  readonly ctx: ExtensionContext;

  readonly #running: ReadonlyMap<string, RebindableApi>;
  readonly #reloaded = new Map<string, ExtensionAPI>();
  readonly #finish: (ctx: ExtensionContext | undefined) => void;
  #copy: SessionCopy | undefined;
  #isFinished = false;

  /** `onFinish` gets the new session's context, or nothing if the old one stays. */
  constructor(
    from: ExtensionContext,
    running: ReadonlyMap<string, RebindableApi>,
    onFinish: (ctx?: ExtensionContext) => void,
  ) {
    const { promise, resolve } = Promise.withResolvers<void>();
    this.finished = promise;
    this.ctx = { ...from, isIdle: () => false };
    this.#running = running;
    this.#finish = (ctx) => {
      this.#isFinished = true;
      onFinish(ctx);
      for (const api of running.values()) api.resume();
      resolve();
    };
  }

  /** Takes the `pi` with which Pi has loaded a running extension for the new session. */
  adopt(name: string, pi: ExtensionAPI): void {
    this.#reloaded.set(name, pi);
    // Apart, so that the extensions are carried over even if the session's file cannot be written.
    pi.on("session_start", (_event, ctx) => this.#copy?.redirect(ctx.sessionManager));
    pi.on("session_start", (_event, ctx) => this.#rebind(ctx));
  }

  async run(from: ExtensionCommandContext, dir: string): Promise<void> {
    const origin = from.cwd;
    for (const api of this.#running.values()) api.pause();
    try {
      const there = await this.#switch(from, dir);
      if (this.#isFinished) return;
      // Without the pack there would be no guard, and no way back.
      await this.#switch(there, origin);
      throw new Error(`Pi does not load pi-belay in ${dir}. Install it for all projects (pi install, without -l).`);
    } finally {
      if (!this.#isFinished) this.#finish(undefined);
    }
  }

  async #switch(from: ExtensionCommandContext, dir: string): Promise<ExtensionCommandContext> {
    const copy = temporaryCopy(from.sessionManager, dir);
    let next: ExtensionCommandContext | undefined;
    this.#copy = copy;
    this.#reloaded.clear();
    try {
      await from.switchSession(copy.file, {
        withSession: async (ctx) => {
          next = ctx;
        },
      });
      if (!next) throw new Error("Another extension stopped the change of folder.");
      // Where the pack was not loaded, no handler has done this.
      copy.redirect(next.sessionManager);
      return next;
    } finally {
      copy.remove();
    }
  }

  async #rebind(ctx: ExtensionContext): Promise<void> {
    const pairs = [...this.#running].map(([name, api]) => ({ api, pi: this.#reloaded.get(name) }));
    const first = pairs[0]?.pi;
    if (this.#isFinished || !first || pairs.some(({ pi }) => !pi)) return;
    // Pi applies its command line and its defaults again, whatever the person has chosen since.
    const { model, thinkingLevel } = this.ctx;
    if (model && (model.id !== ctx.model?.id || model.provider !== ctx.model.provider)) await first.setModel(model);
    if (thinkingLevel && thinkingLevel !== ctx.thinkingLevel) first.setThinkingLevel(thinkingLevel);
    for (const { api, pi } of pairs) if (pi) api.rebind(pi);
    this.#finish(ctx);
  }
}

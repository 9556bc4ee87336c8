import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

type Method = (...args: unknown[]) => unknown;
type Registration = (pi: ExtensionAPI) => unknown;

/** One extension's `pi`, which stays good when the conversation moves to another Pi session. */
export class RebindableApi {
  readonly api: ExtensionAPI;
  /** What is registered, and what Pi returned for it: for a handler, the way to take it back. */
  readonly #registered = new Map<Registration, unknown>();
  #pi: ExtensionAPI;
  /** During a move, what is to be written to the next session. */
  #held: Registration[] | undefined;
  #ended = false;

  constructor(pi: ExtensionAPI) {
    this.#pi = pi;
    const events: ExtensionAPI["events"] = {
      emit: (channel, data) => this.#write((to) => to.events.emit(channel, data)),
      on: (channel, handler) => this.#register((to) => to.events.on(channel, handler)),
    };
    // To an extension, a move is neither an end nor a beginning. And a session that was replaced in the middle of an
    // event goes on to its other handlers.
    const on = (event: string, handler: Method): unknown => {
      const isHeard = (from: ExtensionAPI): boolean =>
        from === this.#pi && !(event.startsWith("session_") ? this.#held : this.#ended);
      const registration: Registration = (to) =>
        (to.on as Method)(event, (...args: unknown[]) => (isHeard(to) ? handler(...args) : undefined));
      return event === "session_start" ? registration(this.#pi) : this.#register(registration);
    };
    const method = (name: keyof ExtensionAPI, args: unknown[]): unknown => {
      const call: Registration = (to) => (to[name] as Method)(...args);
      if (/^(?:un)?register/.test(name)) return this.#register(call);
      return /^(?:send|append)/.test(name) ? this.#write(call) : call(this.#pi);
    };
    this.api = new Proxy(pi, {
      get: (first, name: keyof ExtensionAPI) => {
        if (name === "events") return events;
        if (name === "on") return on;
        return typeof first[name] === "function" ? (...args: unknown[]) => method(name, args) : this.#pi[name];
      },
    });
  }

  end(): void {
    this.#ended = true;
  }

  hold(): void {
    this.#held ??= [];
  }

  /** Registers everything again, with the next session. */
  rebind(pi: ExtensionAPI): void {
    this.#pi = pi;
    for (const registration of this.#registered.keys()) this.#registered.set(registration, registration(pi));
  }

  release(): void {
    const held = this.#held ?? [];
    this.#held = undefined;
    for (const write of held) write(this.#pi);
  }

  #write(write: Registration): void {
    if (this.#held) this.#held.push(write);
    else write(this.#pi);
  }

  #register(registration: Registration): () => void {
    this.#registered.set(registration, undefined);
    this.#write((to) => {
      if (this.#registered.has(registration))
        this.#registered.set(registration, this.#registered.get(registration) ?? registration(to));
    });
    return () => {
      (this.#registered.get(registration) as (() => void) | undefined)?.();
      this.#registered.delete(registration);
    };
  }
}

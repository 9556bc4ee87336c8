import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

type Method = (...args: unknown[]) => unknown;
type Call = (pi: ExtensionAPI) => unknown;
type MethodName = Exclude<keyof ExtensionAPI, "on" | "events">;

/**
 * What a move means for each of Pi's methods. A `registration` is repeated in the next session, a `write` waits for the
 * next session, and a `direct` call goes to whichever session there is. tsc fails here when Pi adds a method.
 */
export const METHODS: Record<MethodName, "registration" | "write" | "direct"> = {
  registerCommand: "registration",
  registerEntryRenderer: "registration",
  registerFlag: "registration",
  registerMarkdownTransformer: "registration",
  registerMcpServer: "registration",
  registerMessageRenderer: "registration",
  registerPendingNamespace: "registration",
  registerProvider: "registration",
  registerShortcut: "registration",
  registerTool: "registration",
  registerToolRenderer: "registration",
  registerVirtualModel: "registration",
  unregisterMcpServer: "registration",
  unregisterProvider: "registration",
  unregisterVirtualModel: "registration",
  appendEntry: "write",
  appendUsage: "write",
  sendMessage: "write",
  sendUserMessage: "write",
  exec: "direct",
  getActiveTools: "direct",
  getAllTools: "direct",
  getCommands: "direct",
  getFlag: "direct",
  getMcpServers: "direct",
  getPendingNamespaces: "direct",
  getSessionName: "direct",
  getSettings: "direct",
  getThinkingLevel: "direct",
  setActiveTools: "direct",
  setLabel: "direct",
  setModel: "direct",
  setSessionName: "direct",
  setThinkingLevel: "direct",
};

/** One extension's `pi`, which stays valid when the conversation moves to another Pi session. */
export class RebindableApi {
  readonly api: ExtensionAPI;
  /** Each registration with what Pi returned for it: for a handler, the function that removes it. */
  readonly #registered = new Map<Call, unknown>();
  #pi: ExtensionAPI;
  /** During a move, the calls that wait for the next session. */
  #queue: Call[] | undefined;
  #ended = false;

  constructor(pi: ExtensionAPI) {
    this.#pi = pi;
    const events: ExtensionAPI["events"] = {
      emit: (channel, data) => this.#write((to) => to.events.emit(channel, data)),
      on: (channel, handler) => this.#register((to) => to.events.on(channel, handler)),
    };
    // An older Pi lacks some.
    const names = (Object.keys(METHODS) as MethodName[]).filter((name) => name in pi);
    const methods = names.map((name) => [name, (...args: unknown[]) => this.#call(name, args)]);
    this.api = { ...Object.fromEntries(methods), events, on: this.#on.bind(this) };
  }

  end(): void {
    this.#ended = true;
  }

  pause(): void {
    this.#queue ??= [];
  }

  /** Registers everything again, with the next session. */
  rebind(pi: ExtensionAPI): void {
    this.#pi = pi;
    for (const registration of this.#registered.keys()) this.#registered.set(registration, registration(pi));
  }

  resume(): void {
    const queue = this.#queue ?? [];
    this.#queue = undefined;
    for (const write of queue) write(this.#pi);
  }

  #call(name: MethodName, args: unknown[]): unknown {
    const call: Call = (to) => (to[name] as Method)(...args);
    if (METHODS[name] === "registration") return this.#register(call);
    return METHODS[name] === "write" ? this.#write(call) : call(this.#pi);
  }

  /**
   * An extension does not see the session events of a move. Nor does it see an event of a replaced session, which Pi
   * goes on delivering if an earlier handler of that event replaced it.
   */
  #on(event: string, handler: Method): unknown {
    const isDelivered = (from: ExtensionAPI): boolean =>
      from === this.#pi && !(event.startsWith("session_") ? this.#queue : this.#ended);
    const registration: Call = (to) =>
      (to.on as Method)(event, (...args: unknown[]) => (isDelivered(to) ? handler(...args) : undefined));
    return event === "session_start" ? registration(this.#pi) : this.#register(registration);
  }

  #write(write: Call): void {
    if (this.#queue) this.#queue.push(write);
    else write(this.#pi);
  }

  #register(registration: Call): () => void {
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

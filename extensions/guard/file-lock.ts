import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

const FILE_TOOLS = ["read", "write", "edit", "grep", "find", "ls", "read_doc", "send_wechat"];

/**
 * File tools and commands never run at the same time. Pi's file tools run outside the sandbox, and a command beside one could swap a
 * path for a symlink after the gate has judged it.
 */
export class FileLock {
  readonly #fileCalls = new Map<string, PromiseWithResolvers<void>>();
  readonly #commands = new Set<Promise<unknown>>();
  #alone: Promise<unknown> | undefined;

  constructor(pi: ExtensionAPI) {
    pi.on("tool_execution_end", ({ toolCallId }) => this.#end(toolCallId));
    pi.on("agent_settled", () => {
      for (const id of this.#fileCalls.keys()) this.#end(id);
    });
  }

  /** Await this before a call is judged. */
  async beginCall(tool: string, id: string): Promise<void> {
    if (!FILE_TOOLS.includes(tool)) return;
    while (this.#commands.size > 0) await Promise.allSettled(this.#commands);
    if (!this.#fileCalls.has(id)) this.#fileCalls.set(id, Promise.withResolvers());
  }

  /** A command that may write git's config runs `alone`, so that no other reads it before it has been checked. */
  async runCommand<Result>(run: () => Promise<Result>, alone: boolean): Promise<Result> {
    const others = (): Promise<unknown>[] => [
      ...[...this.#fileCalls.values()].map(({ promise }) => promise),
      ...[...this.#commands].filter((command) => alone || command === this.#alone),
    ];
    while (others().length > 0) await Promise.allSettled(others());
    const running = run().finally(() => this.#commands.delete(running));
    this.#commands.add(running);
    if (alone) this.#alone = running;
    return running;
  }

  #end(id: string): void {
    this.#fileCalls.get(id)?.resolve();
    this.#fileCalls.delete(id);
  }
}

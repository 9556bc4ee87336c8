import type { ExtensionAPI, ToolExecutionEndEvent } from "@earendil-works/pi-coding-agent";

interface OpenCall {
  id: string;
  tool: string;
}

/**
 * The calls between their start and their end. A provider may give several calls one id, and the event of an end has
 * no arguments, so such calls are told apart by the `tool_result` event that comes just before it.
 */
export class OpenCalls<Call extends OpenCall> {
  readonly #pi: ExtensionAPI;
  readonly #hasInput: (call: Call, input: Record<string, unknown>) => boolean;
  readonly #open = new Set<Call>();
  /** In the order of their results. */
  readonly #finished = new Set<Call>();
  #followsResults = false;

  constructor(pi: ExtensionAPI, hasInput: (call: Call, input: Record<string, unknown>) => boolean) {
    this.#pi = pi;
    this.#hasInput = hasInput;
  }

  /** Oldest first. */
  get all(): Call[] {
    return [...this.#open];
  }

  add(call: Call): void {
    if (this.#named(call.id, call.tool).length > 0) this.#followResults();
    this.#open.add(call);
  }

  /** Removes the call that has ended, and returns it. */
  end({ toolCallId, toolName, durationMs }: ToolExecutionEndEvent): Call | undefined {
    const calls = this.#named(toolCallId, toolName);
    // One that does not run ends before the next starts.
    const call =
      durationMs === undefined ? calls.at(-1) : ([...this.#finished].find((one) => calls.includes(one)) ?? calls[0]);
    if (call) this.remove(call);
    return call;
  }

  /** Returns whether it was open. */
  remove(call: Call): boolean {
    this.#finished.delete(call);
    return this.#open.delete(call);
  }

  #named(id: string, tool: string): Call[] {
    return this.all.filter((call) => call.id === id && call.tool === tool);
  }

  /** Not before an id repeats, since every handler of `tool_result` slows down every call. */
  #followResults(): void {
    if (this.#followsResults) return;
    this.#followsResults = true;
    this.#pi.on("tool_result", ({ toolCallId, toolName, input }) => {
      const call = this.#named(toolCallId, toolName).find(
        (one) => !this.#finished.has(one) && this.#hasInput(one, input),
      );
      if (call) this.#finished.add(call);
    });
  }
}

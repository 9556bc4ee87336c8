import { randomBytes } from "node:crypto";
import type { ExtensionAPI, ToolExecutionEndEvent } from "@earendil-works/pi-coding-agent";
import type { ClientCall, Decided } from "../../../lib/hub/offers.ts";
import { OpenCalls } from "../../../lib/pi/open-calls.ts";
import type { Action } from "../../../lib/policy/action.ts";
import { identityOf } from "../../../lib/runtime/process.ts";
import type { CallLink } from "./entry.ts";

/** What the sandbox names its verdicts on the doings of a command. They are no calls. */
export const SANDBOX_TOOLS = ["connection", "credentials", "config"];

/** A call that is under way. */
export interface Call {
  /** The provider's id, which need not be unique. */
  id: string;
  /** What its verdict and its outcome share in the log. */
  key: string;
  tool: string;
  /** As the caller gave it. */
  input: unknown;
  client?: string;
  /** Present once the gate has described it. */
  action?: Action;
  /** Its arguments as the gate saw them. Present once it has a verdict. */
  judged?: object;
  isAllowed?: boolean;
}

/** Matches verdicts, blocks and ends to the calls that they belong to. */
export class Calls {
  readonly #open: OpenCalls<Call>;
  readonly #prefix = randomBytes(6).toString("base64url");
  readonly #process = identityOf(process.pid);
  /** By id, why the calls under way were blocked. */
  readonly #blocks = new Map<string, string[]>();
  /** By id, the key of every command, since a background job outlives its call. */
  readonly #commands = new Map<string, string>();
  #count = 0;

  constructor(pi: ExtensionAPI) {
    this.#open = new OpenCalls(pi, (call, input) => call.judged === input);
  }

  get open(): Call[] {
    return this.#open.all;
  }

  begin(given: Pick<Call, "id" | "tool" | "input"> | ClientCall): Call {
    const call = { ...given, key: `${this.#prefix}.${++this.#count}` };
    this.#open.add(call);
    return call;
  }

  /** The call that the gate is judging. Without an action, only its tool is known. */
  awaitingVerdict(tool: string, id: string | undefined): Call | undefined {
    return this.open.findLast((call) => !call.judged && call.tool === tool && call.id === (id ?? call.id));
  }

  /** Notes that a verdict was given, and returns what ties its entry to its call. The sandbox's have no `call`. */
  link(call: Call | undefined, { input, action, verdict }: Decided & { type: "verdict" }): CallLink {
    if (!call) return { during: action && this.#commands.get(action.id) };
    call.judged = input;
    if (action?.kind === "run") this.#commands.set(call.id, call.key);
    return { call: call.key, process: verdict.kind === "allow" ? this.#process : undefined };
  }

  /** A call that has ended keeps its outcome. */
  block(id: string, why: string): void {
    if (this.open.some((call) => call.id === id)) this.#blocks.set(id, [...(this.#blocks.get(id) ?? []), why]);
  }

  takeBlocks({ id }: Call): string[] {
    const blocks = this.#blocks.get(id) ?? [];
    this.#blocks.delete(id);
    return blocks;
  }

  end(event: ToolExecutionEndEvent): Call | undefined {
    return this.#open.end(event);
  }

  /** Returns whether it was open. */
  remove(call: Call): boolean {
    return this.#open.remove(call);
  }
}

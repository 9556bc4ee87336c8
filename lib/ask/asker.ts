import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Offers } from "../hub/offers.ts";
import type { Session } from "../hub/session.ts";
import { serial } from "../runtime/serial.ts";
import { sanitizeLine, stripControlChars } from "../text/format.ts";
import { type Choice, choose, confirm } from "./choice.ts";
import type { Prompt, Question, Reply, Scope } from "./question.ts";
import type { RemoteTurn } from "./remote-turn.ts";

const TIMEOUT_MS = 120_000;
const SCOPES = new Map<string | undefined, Scope>([
  ["Yes, once", "once"],
  ["Yes, for this conversation", "conversation"],
  ["Yes, always", "always"],
]);
const NO_WITH_REASON = "No, and tell the agent why";

type Limits = Pick<Choice, "signal"> & { timeout: number };

export interface AskOptions {
  /** Withdraws the question. */
  signal?: AbortSignal;
  /** For a subagent's question: when it stops waiting. It keeps its own audit log, and may outlive this Pi's run. */
  relayedUntil?: number;
  /** In place of the usual wait. */
  timeoutMs?: number;
}

export interface PermissionOptions extends AskOptions {
  /** Checked when the question's turn comes, since an earlier yes may cover it. */
  isGranted?(): boolean | Promise<boolean>;
  /** Remembers the yes, before the next question's turn. */
  onYes?(scope: Scope): void;
}

/** Interrupts the person with a question, wherever they are. Questions queue, however many calls run side by side. */
export class Asker {
  readonly #session: Session;
  readonly #remote: RemoteTurn;
  readonly #offers: Offers;
  readonly #inTurn = serial();

  constructor(session: Session, remote: RemoteTurn, offers: Offers) {
    this.#session = session;
    this.#remote = remote;
    this.#offers = offers;
  }

  /** Whether a question would reach a person. A subagent's go to its parent's. */
  get attended(): boolean {
    return this.#session.ctx.hasUI && this.#session.subagent?.attended !== false;
  }

  /** How long a question waits before it counts as a no. */
  get timeoutMs(): number {
    return this.#remote.current?.timeoutMs ?? this.#session.subagent?.timeoutMs ?? TIMEOUT_MS;
  }

  ask(question: Question, options?: PermissionOptions): Promise<Reply>;
  ask(prompt: Prompt, options?: AskOptions): Promise<string | undefined>;
  ask(asked: Question | Prompt, options: PermissionOptions = {}): Promise<Reply | string | undefined> {
    return this.#inTurn<Reply | string | undefined>(() =>
      "text" in asked ? this.#prompt(asked, options) : this.#permission(asked, options),
    );
  }

  async #prompt({ text, options }: Prompt, given: AskOptions): Promise<string | undefined> {
    const limits = this.#limits(given);
    if (!limits || !this.attended) return undefined;
    const { ctx } = this.#session;
    const clean = stripControlChars(text);
    return options ? choose(ctx, { text: clean, options, ...limits }) : ctx.ui.input(clean, "", limits);
  }

  async #permission(question: Question, options: PermissionOptions): Promise<Reply> {
    if (await options.isGranted?.()) return { answer: "yes", scope: "once" };
    const limits = this.#limits(options);
    if (!limits) return { answer: "unanswered" };
    const deadline = Date.now() + limits.timeout;
    const given = this.attended
      ? await showQuestion(this.#session.ctx, question, limits)
      : { answer: "nobody" as const };
    // Pi reports a dialog that timed out like one that was declined.
    const reply = given ?? { answer: options.signal?.aborted || Date.now() >= deadline - 1000 ? "unanswered" : "no" };
    if (!options.relayedUntil) await this.#offers.audit?.record({ type: "question", question, reply });
    if (reply.answer === "yes") options.onYes?.(reply.scope);
    return reply;
  }

  /** Nothing if the question lapsed while it was queued. */
  #limits({ signal, relayedUntil, timeoutMs = this.timeoutMs }: AskOptions): Limits | undefined {
    const timeout = relayedUntil ? relayedUntil - Date.now() : timeoutMs;
    if (signal?.aborted || timeout <= 0) return undefined;
    const signals = [signal, relayedUntil ? undefined : this.#session.ctx.signal];
    return { timeout, signal: AbortSignal.any(signals.filter((each) => each !== undefined)) };
  }
}

/** Returns nothing for a plain no, and for no answer. */
async function showQuestion(ctx: ExtensionContext, question: Question, limits: Limits): Promise<Reply | undefined> {
  const { title, detail, lasting } = question;
  if (lasting === undefined) {
    const confirmed = await confirm(ctx, stripControlChars(title), stripControlChars(detail), limits);
    return confirmed ? { answer: "yes", scope: "once" } : undefined;
  }
  const text = stripControlChars(`${title}\n\n${detail}\n\nA lasting yes allows ${lasting}.`);
  const picked = await choose(ctx, { text, options: [...SCOPES.keys(), "No", NO_WITH_REASON].map(String), ...limits });
  const scope = SCOPES.get(picked);
  if (scope) return { answer: "yes", scope };
  if (picked !== NO_WITH_REASON) return undefined;
  const reason = await ctx.ui.input("What should the agent know?", "", limits);
  return { answer: "no", reason: sanitizeLine(reason ?? "") };
}

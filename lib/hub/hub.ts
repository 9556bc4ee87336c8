import { join } from "node:path";
import {
  type ExtensionAPI,
  type ExtensionCommandContext,
  type ExtensionContext,
  getAgentDir,
  type SessionShutdownEvent,
} from "@earendil-works/pi-coding-agent";
import { isDisabled, readSettingsFiles } from "../config/files.ts";
import type { Settings } from "../config/schema.ts";
import { conversationOf, STARTED_BY } from "../conversation/identity.ts";
import type { Server } from "../http/server.ts";
import { keepOnScreen } from "../pi/lasting-notice.ts";
import type { Move } from "../pi/move.ts";
import { RebindableApi } from "../pi/rebindable-api.ts";
import type { OwnTool } from "../policy/action.ts";
import type { Rule } from "../policy/gate.ts";
import { Projects } from "../project/projects.ts";
import { hasSqlite, NO_SQLITE } from "../runtime/platform.ts";
import { type Serial, serial } from "../runtime/serial.ts";
import type { Schema, Store } from "../store/store.ts";
import { messageOf, stripControlChars } from "../text/format.ts";
import type { Definition } from "./define.ts";
import { type Command, Extension } from "./extension.ts";
import type { Offers, Remote } from "./offers.ts";
import { drawTools, statusLine } from "./terminal.ts";

type Level = "info" | "warning" | "error";
type Closer = (reason: SessionShutdownEvent["reason"]) => unknown;

export interface Root {
  /** The working directory. */
  dir: string;
  /** Names the project's state. All its worktrees share it; a folder outside git gets its own. */
  repo: string;
}

const KEPT = Symbol.for("pi-belay.kept");
/** Under this key of `kept`, the next session's handshake finds a hub that is moving. */
const MOVING = "hub.moving";
const AFTER_RELOAD = "hub.afterReload";
const REDRAW_MS = 500;
const IDLE_CHECK_MS = 25;
const PATIENCE_MS = 120_000;
const OFF_WITHOUT_SQLITE =
  "reviews, the board, messages, changes to memory, subagents, MCP tools and the audit log are off. The guard's rules and plan mode still hold.";

/** What the extensions of one conversation share. Whatever costs anything is made on first use. */
export class Hub {
  readonly agentDir = getAgentDir();
  readonly offers: Offers = {};
  /** Each returns its rule if that bears on a call of `tool` now. With none in force the gate loads nothing. */
  readonly rules: ((tool: string, callId: string) => Promise<Rule> | undefined)[] = [];
  readonly tools = new Map<string, OwnTool>();
  /** The names of our tools and `/commands` that other packages hold, and where those are. */
  readonly clashes = new Map<string, string>();
  /** What each extension hands down to a subagent as it starts, where it arrives as JSON in `inherited`. */
  readonly bequests = new Map<string, () => unknown>();
  readonly inherited: Record<string, unknown> = {};

  /** The pack's commands, by the names that they want. */
  readonly commands = new Map<string, Command>();
  /** Set from a message in the owner's chat until they next act at the desk. */
  remote: Remote | undefined;

  readonly #names = new Set<string>();
  readonly #started = new Set<string>();
  readonly #warned = new Set<string>();
  readonly #status = new Map<string, string>();
  readonly #closers: Closer[] = [];
  readonly #running = new Map<string, RebindableApi>();
  readonly #followers: (() => unknown)[] = [];
  #ctx: ExtensionContext | undefined;
  #conversation: string | undefined;
  #move: Move | undefined;
  #projectAnswer: Promise<"reloads" | undefined> | undefined;
  #ended = false;

  /** The live session. Pi exits on the use of a replaced one, so this throws first. */
  get ctx(): ExtensionContext {
    return this.remote?.redirect(this.#session) ?? this.#session;
  }

  get #session(): ExtensionContext {
    if (!this.#ctx || this.#ended) throw new Error("This Pi session has ended.");
    return this.#move?.ctx ?? this.#ctx;
  }

  /** Whether a question would reach a person. A subagent's go to its parent's. */
  get attended(): boolean {
    return this.ctx.hasUI && this.inherited.attended !== false;
  }

  /** How long a question waits before it counts as a no. */
  get patienceMs(): number {
    return this.remote?.patienceMs ?? (this.inherited.patienceMs as number | undefined) ?? PATIENCE_MS;
  }

  /** The extensions that are running. */
  get extensions(): string[] {
    return [...this.#started];
  }

  /** Throws on a remote turn, in which a page's link would reach nobody. */
  checkAtDesk(): void {
    if (!this.remote) return;
    throw new Error(`No page was opened: this came from ${this.remote.name}, and pages work only on the computer.`);
  }

  /** The owner has done something in a page. */
  ownerActed(): void {
    if (!this.#ended && this.ctx.isIdle()) this.remote = undefined;
  }

  /** One id for this conversation, which a resume and a move keep. */
  get conversation(): string {
    this.#conversation ??= conversationOf(this.ctx.sessionManager);
    return this.#conversation;
  }

  /** Outlives `/reload`, `/new` and `/fork`, which each make a new hub. */
  get kept(): Map<string, unknown> {
    const global = globalThis as { [KEPT]?: Map<string, unknown> };
    global[KEPT] ??= new Map();
    return global[KEPT];
  }

  add(pi: ExtensionAPI, definition: Definition): void {
    const { name } = definition;
    // A second copy of the pack would register its flags twice, which ends Pi.
    if (this.#names.has(name)) return;
    if (this.#move ? !this.#running.has(name) : isDisabled(readSettingsFiles(this.agentDir), name)) return;
    this.#names.add(name);
    definition.load?.(pi, this);
    if (definition.draws) drawTools(pi, definition.draws, (tool) => this.clashes.has(tool));
    if (this.#move) {
      this.#move.offer(name, pi);
      return;
    }
    const lasting = new RebindableApi(pi);
    this.#running.set(name, lasting);
    const stop = pi.on("session_start", async (event, ctx) => {
      stop();
      if (!this.#ctx) this.#begin(lasting.api, ctx);
      const files = readSettingsFiles(this.agentDir, ctx.cwd);
      for (const { problem } of files) if (problem) this.warnOnce(problem);
      if (isDisabled(files, name)) return;
      this.#started.add(name);
      try {
        await definition.start(new Extension(lasting.api, this), (this.kept.get(STARTED_BY) as typeof event) ?? event);
      } catch (error) {
        this.#started.delete(name);
        this.notify(`pi-belay's ${name} extension failed to start: ${messageOf(error)}`, "error");
      }
    });
  }

  /** Pi is loading the entries again, for the session that a move leads to. */
  expectEntries(): this {
    this.#names.clear();
    return this;
  }

  /**
   * Takes the conversation to `dir` once Pi is idle. Pi starts a new session for that, but the hub and every extension
   * go on as they are.
   */
  async move(ctx: ExtensionCommandContext, dir: string): Promise<void> {
    const { Move } = await this.load(() => import("../pi/move.ts"));
    await ctx.waitForIdle();
    if (this.#move) throw new Error("The conversation is moving already.");
    this.kept.set(MOVING, this);
    this.#move = new Move(this.#session, this.#running, (next) => {
      this.kept.delete(MOVING);
      this.#move = undefined;
      if (!next) return;
      this.#ctx = next;
      this.#paintStatus();
      for (const follow of this.#followers) void this.attempt(follow);
    });
    return this.#move.run(ctx, dir);
  }

  /** For what was made from the working directory, and for widgets, which Pi clears. */
  onMove(follow: () => unknown): void {
    this.#followers.push(follow);
  }

  /** Resolves at once, or when the move that is under way is over. */
  async settled(): Promise<void> {
    await this.#move?.over;
  }

  rulesFor(tool: string, callId: string): Promise<Rule[]> {
    return Promise.all(this.rules.flatMap((inForce) => inForce(tool, callId) ?? []));
  }

  /** Runs one lazy import at a time: two at once with a common dependency can yield undefined exports. */
  readonly load: Serial = serial();

  /** Puts one question to the person at a time, however many calls run side by side. */
  readonly asking: Serial = serial();

  /** Makes a value on first use and remembers it. After a failure the next call tries again. */
  lazy<Value>(make: () => Promise<Value>): () => Promise<Value> {
    let made: Promise<Value> | undefined;
    return () => {
      made ??= make().catch((error: unknown) => {
        made = undefined;
        throw error;
      });
      return made;
    };
  }

  async settings(): Promise<Settings> {
    const current = await this.#settings();
    if (this.#move) await this.settled();
    return current.in(this.#session.cwd);
  }

  /** Whether a settings file, even a broken one, has `key` in it. This loads no schema. */
  mentions(key: string): boolean {
    return readSettingsFiles(this.agentDir, this.ctx.cwd).some(({ text }) => text?.includes(key));
  }

  // Pi's loader resolves a module's path anew on each import, which every tool call would pay for.
  readonly #settings = this.lazy(async () => {
    const { CurrentSettings } = await this.load(() => import("../config/current.ts"));
    return new CurrentSettings(this.agentDir, (warning) => this.warnOnce(warning));
  });
  readonly #gate = this.lazy(() => this.load(() => import("../policy/gate.ts")));

  /** A move changes `dir`, never `repo`. */
  readonly root = async (): Promise<Root> => ({ repo: await this.#repo(), dir: this.ctx.cwd });

  readonly #repo = this.lazy(async () => {
    const { repo, isUndecided } = new Projects(this.agentDir, this.ctx.cwd).find();
    // Not awaited: while it starts, Pi reads no answer from an RPC client.
    if (isUndecided && !this.inherited.subagent) {
      const question = this.load(() => import("../project/question.ts"));
      this.#projectAnswer = question
        .then(({ askAboutStray }) => askAboutStray(this, repo))
        .catch((error) => void this.notify(messageOf(error), "error"));
    }
    return repo;
  });

  readonly server: () => Promise<Server> = this.lazy(async () => {
    const server = new (await this.load(() => import("../http/server.ts"))).Server(this);
    this.onEnd(() => server.close());
    this.onMove(() => server.refresh());
    return server;
  });

  /** The repository's database, or the one that spans them, with `schema` up to date. It closes with the session. */
  async openStore(schema: Schema, scope: "repository" | "all" = "repository"): Promise<Store> {
    const { Store } = await this.load(() => import("../store/store.ts"));
    const file = join(this.agentDir, "belay", scope === "all" ? "" : (await this.root()).repo, "state.db");
    const store = Store.open(file, schema, (message) => this.notify(message, "warning"));
    this.onEnd(() => store.close());
    return store;
  }

  /** Closers run last to first, so a thing closes before what it was built on. */
  onEnd(close: Closer): void {
    if (this.#ended) void this.attempt(() => close("quit"));
    else this.#closers.push(close);
  }

  /** Runs `work` once Pi is neither answering nor compacting. Not at all if the session ends first. */
  whenIdle(work: () => unknown): void {
    if (this.#ended) return;
    // No one event marks the end of a run, a compaction and a branch summary.
    if (this.ctx.isIdle()) void this.attempt(work);
    else setTimeout(() => this.whenIdle(work), IDLE_CHECK_MS).unref();
  }

  /** Turns a failure into a notification, because an unhandled one ends Pi. */
  async attempt(work: () => unknown, prefix = ""): Promise<void> {
    try {
      if (this.#move) await this.settled();
      await work();
    } catch (error) {
      this.notify(prefix + messageOf(error), "error");
    }
  }

  notify(message: string, level: Level = "info", { toChat = true } = {}): void {
    if (!this.#ctx || this.#ended) return;
    if (this.#move) {
      void this.attempt(() => this.notify(message, level, { toChat }));
      return;
    }
    const text = stripControlChars(message);
    if (toChat) this.remote?.tell(text);
    if (this.#ctx.hasUI) this.#ctx.ui.notify(text, level);
    else console.error(text);
    if (this.#ctx.mode === "tui" && level === "info") keepOnScreen(this.#ctx.ui, text);
  }

  notifyAfterReload(message: string): void {
    this.kept.set(AFTER_RELOAD, message);
  }

  warnOnce(message: string): void {
    if (!this.#warned.has(message)) this.notify(message, "warning");
    this.#warned.add(message);
  }

  /** Sets one extension's part of the pack's status line. */
  setStatus(extension: string, text: string | undefined): void {
    if (text === this.#status.get(extension)) return;
    if (text) this.#status.set(extension, text);
    else this.#status.delete(extension);
    if (!this.#move) this.#paintStatus();
  }

  #paintStatus(): void {
    const line = statusLine(this.#status);
    const { ui, mode } = this.#session;
    ui.setStatus("belay", line && mode === "tui" ? ui.theme.fg("accent", line) : line || undefined);
  }

  #begin(pi: ExtensionAPI, ctx: ExtensionContext): void {
    this.#ctx = ctx;
    if (!hasSqlite()) this.warnOnce(`pi-belay: ${OFF_WITHOUT_SQLITE} ${NO_SQLITE}`);
    const left = this.kept.get(AFTER_RELOAD);
    this.kept.delete(AFTER_RELOAD);
    // Later, since Pi draws the conversation anew once the extensions have started.
    if (left) setTimeout(() => this.notify(String(left)), REDRAW_MS).unref();
    // A prompt on the command line must not run without the notes that the person is being asked about.
    pi.on("input", async ({ text, source }) => {
      if (this.#session.mode !== "tui" || source === "extension") return undefined;
      const answer = this.#projectAnswer;
      this.#projectAnswer = undefined;
      if ((await answer) !== "reloads") return undefined;
      this.#session.ui.setEditorText(text);
      return { action: "handled" };
    });
    const written = new Set<string>();
    pi.on("turn_start", () => written.clear());
    // Pi blocks a call whose handler throws, so a gate that cannot load is closed.
    pi.on("tool_call", async (event) => {
      const rules = await this.rulesFor(event.toolName, event.toolCallId);
      if (rules.length === 0) return undefined;
      return (await this.#gate()).judgeCall(event, rules, pi, this, written);
    });
    pi.on("session_shutdown", async ({ reason }) => {
      while (this.#closers.length > 0) await this.attempt(() => this.#closers.pop()?.(reason));
      this.#ended = true;
      for (const lasting of this.#running.values()) lasting.end();
    });
  }
}

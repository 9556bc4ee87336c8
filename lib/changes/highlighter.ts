import { once } from "node:events";
import { basename } from "node:path";
import { Worker } from "node:worker_threads";
import { builtFile } from "../build/pack.ts";
import { GRAMMARS } from "../markdown/highlight.ts";
import { escapeHtml } from "../markdown/html.ts";
import { serial } from "../runtime/serial.ts";
import { spellCodePoint } from "../text/format.ts";

const MAX_HIGHLIGHT_CHARS = 2 * 1024 * 1024;
const TIMEOUT_MS = 4000;
const IDLE_MS = 30_000;

// Whatever `stripControlChars` would drop or turn into a line break, and the spaces that have no width.
const HIDDEN = /[^\P{Cc}\t]|[\u200b\u2028-\u202e\u2060\u2066-\u2069\ufeff\u{e0000}-\u{e007f}]/gu;

/** Source must show what is in it, so a character that would act or hide is spelled out rather than dropped. */
export function showControlChars(line: string): string {
  return line.replace(HIDDEN, (char) => {
    const code = char.codePointAt(0) ?? 0;
    return code < 32 ? String.fromCodePoint(0x2400 + code) : spellCodePoint(char);
  });
}

/** Highlights whole files. It has a thread, there only while in use, because some grammars take quadratic time. */
export class Highlighter {
  readonly #enqueue = serial();
  readonly #timeoutMs: number;
  #worker: Worker | undefined;
  #idle: NodeJS.Timeout | undefined;

  constructor(timeoutMs = TIMEOUT_MS) {
    this.#timeoutMs = timeoutMs;
  }

  /** Runs of lines from the file at `path`, as HTML line by line. Plain where highlighting is too slow or unknown. */
  async highlight(path: string, runs: string[][]): Promise<string[][]> {
    const shown = runs.map((lines) => lines.map(showControlChars));
    const texts = shown.map((lines) => lines.join("\n"));
    const size = texts.reduce((sum, text) => sum + text.length, 0);
    const names = languageNames(path, runs[0]?.[0]);
    const html = size > 0 && size <= MAX_HIGHLIGHT_CHARS && (await this.#enqueue(() => this.#ask(texts, names)));
    return shown.map((lines, run) => (html && lines.length > 0 ? splitLines(html[run] ?? "") : lines.map(escapeHtml)));
  }

  close(): void {
    clearTimeout(this.#idle);
    void this.#worker?.terminate();
    this.#worker = undefined;
  }

  async #ask(texts: string[], names: string[]): Promise<string[] | undefined> {
    clearTimeout(this.#idle);
    try {
      if (!this.#worker) {
        this.#worker = new Worker(builtFile("highlight-worker.js"), { execArgv: [] });
        this.#worker.on("error", () => {}).unref();
        await once(this.#worker, "message", { signal: AbortSignal.timeout(TIMEOUT_MS) });
      }
      this.#worker.postMessage({ texts, names });
      const [html] = await once(this.#worker, "message", { signal: AbortSignal.timeout(this.#timeoutMs) });
      this.#idle = setTimeout(() => this.close(), IDLE_MS).unref();
      return html;
    } catch {
      this.close();
      return undefined;
    }
  }
}

/** What may name the language, best first: the extension, the name (Makefile, Dockerfile.dev), a script's `#!`. */
function languageNames(path: string, firstLine = ""): string[] {
  const parts = basename(path).toLowerCase().split(".").filter(Boolean);
  const program = /^#!\s*\S*\/(?:env\s+(?:-\S+\s+)*)?([a-z]+)/.exec(firstLine)?.[1]?.replace(/^node$/, "js");
  return [parts.at(-1), /(?:file|^env)$/.test(parts[0] ?? "") && parts[0], program].flatMap((name) =>
    name ? (GRAMMARS.find((names) => names.includes(name))?.[0] ?? name) : [],
  );
}

/** A span that crosses lines is closed at the end of each and opened again on the next. */
function splitLines(html: string): string[] {
  const open: string[] = [];
  return html.split("\n").map((line) => {
    const reopened = open.join("");
    for (const [tag] of line.matchAll(/<[^>]*>/g)) {
      if (tag === "</span>") open.pop();
      else open.push(tag);
    }
    return reopened + line + "</span>".repeat(open.length);
  });
}

import { setImmediate } from "node:timers/promises";
import type { HLJSApi, LanguageFn } from "highlight.js";
import { stripControlChars } from "../text/format.ts";
import { codeBlock, escapeHtml } from "./html.ts";
import {
  MAX_HIGHLIGHT_BLOCK_CHARS,
  MAX_HIGHLIGHT_LINE_CHARS,
  MAX_HIGHLIGHT_RUN_CHARS,
  MAX_HIGHLIGHT_TOTAL_CHARS,
} from "./limits.ts";

/** Each grammar's file, then its other names. highlight.js knows a grammar's aliases only once it is loaded. */
export const GRAMMARS: readonly (readonly string[])[] = [
  "bash sh zsh shell",
  "c h",
  "cmake",
  "cpp c++ cc cxx hpp",
  "csharp cs c#",
  "css",
  "dart",
  "diff patch",
  "dockerfile docker",
  "elixir ex exs",
  "go golang",
  "graphql gql",
  "groovy gradle",
  "haskell hs",
  "http",
  "ini toml env dotenv",
  "java",
  "javascript js jsx mjs cjs",
  "json jsonc json5 jsonl",
  "kotlin kt kts",
  "lua",
  "makefile make mk",
  "markdown md",
  "nginx",
  "nix",
  "objectivec objc",
  "perl pl",
  "php",
  "powershell ps1 pwsh",
  "protobuf proto",
  "python py",
  "r",
  "ruby rb",
  "rust rs",
  "scala",
  "scss",
  "sql postgres postgresql mysql sqlite",
  "swift",
  "typescript ts tsx mts cts",
  "xml html svg vue svelte",
  "yaml yml",
].map((names) => names.split(" "));

/** Turns the code blocks of one document into HTML, within one budget. */
export function createHighlighter(): (source: string, language: string) => Promise<string> {
  let budget = MAX_HIGHLIGHT_TOTAL_CHARS;
  // A private instance: grammars embed whichever others are registered, so a shared one would depend on history.
  let hljs: HLJSApi | undefined;

  return async (source, language) => {
    const grammar = GRAMMARS.find((names) => names.includes(language))?.[0];
    if (!grammar || source.length > Math.min(budget, MAX_HIGHLIGHT_BLOCK_CHARS) || isSlow(source)) {
      return codeBlock(escapeHtml(source));
    }
    budget -= source.length;
    hljs ??= (await import("highlight.js/lib/core")).default.newInstance();
    if (!hljs.listLanguages().includes(grammar)) {
      const module: { default: LanguageFn } = await import(`highlight.js/lib/languages/${grammar}`);
      hljs.registerLanguage(grammar, module.default);
    }
    // Yields, so that Pi handles input between two blocks.
    await setImmediate();
    return codeBlock(hljs.highlight(stripControlChars(source), { language: grammar, ignoreIllegals: true }).value);
  };
}

function isSlow(source: string): boolean {
  const runs = source.match(/\w+|\s+/g) ?? [];
  return (
    runs.some((run) => run.length > MAX_HIGHLIGHT_RUN_CHARS) ||
    source.split("\n").some((line) => line.length > MAX_HIGHLIGHT_LINE_CHARS)
  );
}

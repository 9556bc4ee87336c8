import { existsSync } from "node:fs";
import { basename, dirname, join, matchesGlob } from "node:path";
import { foldCase } from "../../../lib/fs/letter-case.ts";
import { contains, isUnder, leadsTo, namesBelow, realLocation } from "../../../lib/fs/path.ts";
import { absolutePath } from "../../../lib/fs/tool-path.ts";
import type { Action } from "../../../lib/policy/action.ts";
import type { AnalyzedScript } from "../../../lib/shell/analysis.ts";
import { checkReadOnly, isReadOnlyCommand } from "../../../lib/shell/read-only.ts";
import type { Directories, ShellCommand, ShellWord } from "../../../lib/shell/script.ts";

/** Files that this agent or another takes instructions from, in any folder. */
const NAMES =
  /^(?:(?:agents?|claude|gemini)(?:\.override|\.local)?\.md|skill\.md|copilot-instructions\.md|\.(?:cursor|windsurf|cline)rules)$/i;
const IN_PROJECT =
  /\/(?:\.(?:pi|agents|claude|cursor|codex|github)\/(?:agents|skills|prompts|commands|rules|instructions)|\.pi\/(?:append_)?system\.md)(?:\/|$)/i;
const IN_AGENT_DIR = /^(?:agents|skills|prompts|(?:append_)?system\.md|(?:belay\/[^/]+\/)?memory\.md)(?:\/|$)/i;
/** What Pi loads from the working directory and those above it. */
const CONTEXT_FILES = ["AGENTS.md", "AGENTS.override.md", "CLAUDE.md"];
/** These change nothing themselves, but can pass a file's name to a command that does. */
const PRINTERS = ["echo", "printf", "find", "ls"];

export interface InstructionPaths {
  cwd: string;
  agentDir: string;
  /** The skills and prompt templates that Pi has loaded, which may lie anywhere. */
  loaded: string[];
}

/** The instruction file that an action writes, or that is named in a command that is not read-only. */
export function instructionsTouched(action: Action, places: InstructionPaths): string | undefined {
  if (action.kind === "coordinate") return action.instructs;
  if (action.kind !== "write" && action.kind !== "run") return undefined;
  const { cwd } = places;
  const known = [...contextFiles(cwd), ...places.loaded];
  // AGENTS.md is often a link to a file of another name.
  const targets = known.flatMap(leadsTo);
  const agentDir = realLocation(places.agentDir);
  const instructs = (path: string): boolean =>
    [path, ...leadsTo(path)].some(
      (form) =>
        NAMES.test(foldCase(basename(form))) ||
        IN_PROJECT.test(foldCase(form)) ||
        (isUnder(agentDir, form) && IN_AGENT_DIR.test(foldCase(namesBelow(agentDir, form).join("/")))) ||
        targets.some((target) => isUnder(target, form)),
    );

  if (action.kind === "write") return [...action.paths, ...(action.named ?? [])].find(instructs);
  const { words, patterns } = namedBy(action.script, cwd);
  return (
    words.find(instructs) ??
    known.find((file) => contains(cwd, file) && patterns.some((pattern) => matchesGlob(file, pattern)))
  );
}

/** Every path that the writing parts of a script might mean: in arguments, and inside code and here-documents. */
function namedBy(script: AnalyzedScript, cwd: string): { words: string[]; patterns: string[] } {
  if (checkReadOnly(script, "readers").ok) return { words: [], patterns: [] };
  const harmless = script.commands.filter((command) => isHarmless(command, cwd));
  const passive = [
    ...harmless.flatMap(({ args }) => args),
    ...script.redirects.filter(({ kind }) => kind === "read").map(({ target }) => target),
  ];
  const text = passive.reduce(
    (rest, { span }) =>
      span ? rest.slice(0, span.start) + " ".repeat(span.end - span.start) + rest.slice(span.end) : rest,
    script.source,
  );
  const active: { word: ShellWord; directories: Directories }[] = [
    ...script.commands
      .filter((command) => !harmless.includes(command))
      .flatMap(({ args, directories }) => args.map((word) => ({ word, directories }))),
    ...script.redirects
      .filter(({ kind }) => kind === "write")
      .map(({ target, directories }) => ({ word: target, directories })),
  ];
  const located = (chosen: typeof active): string[] =>
    chosen.flatMap(({ word, directories = ["."] }) =>
      directories.map((directory) => locate(word.value, locate(directory, cwd))),
    );
  const tokens = new Set(text.replace(/\$\{?HOME\}?"?/g, "~").match(/[^\s"'`=<>|&;(),:]+/g));
  return {
    words: [...located(active), ...[...tokens].map((token) => locate(token, cwd))],
    patterns: located(active.filter(({ word }) => word.kind === "glob")),
  };
}

function isHarmless(command: ShellCommand, cwd: string): boolean {
  const name = command.name?.value ?? "";
  if (name === "git" && ["add", "commit"].includes(command.args[0]?.value ?? "")) return true;
  return !PRINTERS.includes(name) && isReadOnlyCommand(command, cwd);
}

function contextFiles(dir: string): string[] {
  const here = CONTEXT_FILES.map((name) => join(dir, name)).filter((file) => existsSync(file));
  return dirname(dir) === dir ? here : [...here, ...contextFiles(dirname(dir))];
}

/** To a shell, `file://` is no more than the start of a name. */
function locate(word: string, cwd: string): string {
  return absolutePath(word.replace(/^file:/, "./file:"), cwd);
}

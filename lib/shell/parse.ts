import {
  type AndOr,
  type Assignment,
  type Command,
  type HereDoc,
  type Pipeline,
  parse,
  type Redirect,
  type Redirection,
  type Statement,
  type SyntaxNode,
  type Word,
} from "unbash";
import { count } from "../text/format.ts";
import { eitherWay, type Outcome, outcomeOf, union } from "./directories.ts";
import {
  cite,
  type Directories,
  type ShellCommand,
  type ShellRedirect,
  type ShellScript,
  type ShellWord,
  Unclear,
} from "./script.ts";
import { expandWord } from "./words.ts";

export const MAX_LENGTH = 32_768;
export const MAX_COMMANDS = 200;
export const MAX_WORDS = 4096;
const RUNNABLE = ["Script", "CompoundList", "Command", "Redirected"];

interface Walk {
  script: ShellScript;
  words: number;
  inSubstitution: boolean;
}

class TooLarge extends Error {}

/** Reports what a bash command runs and redirects to, or why that cannot be told. Never throws. */
export function parseShell(source: string): ShellScript {
  const script: ShellScript = {
    source,
    commands: [],
    redirects: [],
    background: false,
    unclear: undefined,
    incomplete: false,
  };
  try {
    if (source.length > MAX_LENGTH) throw tooLarge(MAX_LENGTH, "character");
    if (/[^\P{Cc}\t\n]/u.test(source)) {
      script.unclear = "The command holds a control character. Remove it, or write it as an escape such as $'\\r'.";
    }
    visit(parse(source), ["."], { script, words: 0, inSubstitution: false });
  } catch (error) {
    script.unclear = error instanceof TooLarge ? error.message : "The command could not be parsed. Simplify it.";
    script.incomplete = true;
  }
  return script;
}

function visit(node: SyntaxNode, here: Directories, walk: Walk): Outcome {
  switch (node.type) {
    case "Script": {
      const [error] = node.errors ?? [];
      if (error) walk.script.unclear ??= `The command is not valid bash: ${cite(error.message)}. Correct its syntax.`;
      return visitSequence(node.commands, here, walk);
    }
    case "CompoundList":
      return visitSequence(node.commands, here, walk);
    case "BraceGroup":
      return visitSequence(node.body.commands, here, walk);
    case "Subshell":
      visitSequence(node.body.commands, here, walk);
      return eitherWay(here);
    case "AndOr":
      return visitAndOr(node, here, walk);
    case "Pipeline":
      return visitPipeline(node, here, walk);
    case "Redirected": {
      for (const redirect of node.redirects) visitRedirection(redirect, here, walk);
      // A redirection that fails skips the command.
      const { passed, failed } = visit(node.command, here, walk);
      return { passed, failed: union(failed, here) };
    }
    case "Command":
      return visitCommand(node, here, walk);
    default:
      markUnclear(node, walk);
      return visitWithin(node, node.type === "Function" ? undefined : here, walk)
        ? eitherWay(undefined)
        : eitherWay(here);
  }
}

/** Lists the commands inside a loop, a test or an expansion. Returns whether they may change the directory. */
function visitWithin(node: object, here: Directories, walk: Walk): boolean {
  const { commands, redirects } = walk.script;
  const before = [commands.length, redirects.length];
  for (const inner of runnablesIn(node)) visit(inner, here, walk);
  const moves = commands.slice(before[0]).some((command) => {
    const start = ["."];
    return outcomeOf({ ...command, directories: start }).passed !== start;
  });
  if (moves) {
    for (const each of [...commands.slice(before[0]), ...redirects.slice(before[1])]) each.directories = undefined;
  }
  return moves;
}

/** unbash makes some of a node's parts on demand, and `toJSON` has them all. */
function runnablesIn(node: object & { toJSON?(): object }): SyntaxNode[] {
  return Object.values(node.toJSON?.() ?? node).flatMap((part) => {
    if (typeof part !== "object" || part === null) return [];
    return RUNNABLE.includes(part.type) ? [part] : runnablesIn(part);
  });
}

function visitSequence(statements: readonly Statement[], here: Directories, walk: Walk): Outcome {
  let outcome = eitherWay(here);
  for (const statement of statements) {
    const before = union(outcome.passed, outcome.failed);
    const after = visit(statement.command, before, walk);
    outcome = statement.background ? eitherWay(before) : after;
    if (statement.background) walk.script.background = true;
  }
  return outcome;
}

function visitAndOr(node: AndOr, here: Directories, walk: Walk): Outcome {
  let outcome: Outcome = { passed: here, failed: [] };
  for (const [index, command] of node.commands.entries()) {
    const or = node.operators[index - 1] === "||";
    const next = visit(command, or ? outcome.failed : outcome.passed, walk);
    outcome = or
      ? { passed: union(outcome.passed, next.passed), failed: next.failed }
      : { passed: next.passed, failed: union(outcome.failed, next.failed) };
  }
  return outcome;
}

function visitPipeline(node: Pipeline, here: Directories, walk: Walk): Outcome {
  const [only, ...rest] = node.commands.map((command) => visit(command, here, walk));
  // Each part of a pipe has a shell of its own. A lone command after `!` or `time` does not.
  return eitherWay(only && rest.length === 0 ? union(only.passed, only.failed) : here);
}

function visitCommand(node: Command, here: Directories, walk: Walk): Outcome {
  const assignments = node.prefix.flatMap((part) =>
    part.type === "Assignment" ? [assignmentOf(part, here, walk)] : [],
  );
  const [name, ...args] = [...(node.name ? [node.name] : []), ...node.args].flatMap((word) => {
    if (word.type === "Word") return visitWord(word, here, walk);
    // The argument of `export`, `declare` and the like.
    const { name, value } = assignmentOf(word, here, walk);
    return [{ kind: value.kind, value: `${name}=${value.value}`, text: word.text }];
  });
  const command: ShellCommand = { name, args, assignments, directories: here };
  if (name || assignments.length > 0) walk.script.commands.push(command);
  if (walk.script.commands.length > MAX_COMMANDS) throw tooLarge(MAX_COMMANDS, "program call");
  for (const redirect of node.redirects) visitRedirection(redirect, here, walk);
  return outcomeOf(command);
}

function assignmentOf(node: Assignment, here: Directories, walk: Walk): ShellCommand["assignments"][number] {
  if (node.index || node.append || node.value.type !== "Word") {
    markUnclear(node, walk);
    visitWithin(node, here, walk);
    return { name: node.name, value: { kind: "unknown", value: "", text: node.text } };
  }
  const [first] = visitWord(node.value, here, walk);
  // Braces stay as they are in an assignment.
  const kind = first ? "unknown" : "literal";
  return { name: node.name, value: first?.span ? first : { kind, value: "", text: node.value.text } };
}

function visitRedirection(node: Redirection, here: Directories, walk: Walk): void {
  if (node.descriptor?.type === "FileDescriptorVariable") markUnclear(node, walk);
  if (node.type === "HereDoc") {
    checkHereDoc(node, walk);
    visitWithin(node, here, walk);
    return;
  }
  const [target, ...extra] = node.target ? visitWord(node.target, here, walk) : [];
  if (!target || extra.length > 0) markUnclear(node, walk);
  if (!target || node.type === "HereString") return;
  const numbered = node.descriptor?.type === "FileDescriptor" ? node.descriptor.value : undefined;
  walk.script.redirects.push({
    kind: redirectKind(node, target),
    descriptor: numbered ?? (node.operator.startsWith("<") ? 0 : 1),
    target,
    text: walk.script.source.slice(node.pos, node.end),
    directories: here,
  });
}

function redirectKind({ operator }: Redirect, target: ShellWord): ShellRedirect["kind"] {
  const descriptor = target.kind === "literal" && /^(?:\d+|-)$/.test(target.value);
  if (operator.endsWith("&") && descriptor) return "duplicate";
  return operator === "<" ? "read" : "write";
}

/** A here-document counts as data only if nothing in it expands and its delimiter is a simple word. */
function checkHereDoc({ delimiter, body, closing }: HereDoc, walk: Walk): void {
  // Releases of bash disagree on where one ends inside a substitution.
  const bounded = delimiter && closing && !walk.inSubstitution && /^(['"]?)\w+\1$/.test(delimiter.text);
  if (bounded && (delimiter.quoted || !/[$`\\]/.test(body.text))) return;
  walk.script.unclear ??= "The here-document may run commands. Use <<'EOF' with a closing EOF line, outside any $(…).";
}

function visitWord(word: Word, here: Directories, walk: Walk): ShellWord[] {
  const outer = walk.inSubstitution;
  walk.inSubstitution = true;
  visitWithin(word, here, walk);
  walk.inSubstitution = outer;
  let words: ShellWord[];
  try {
    words = expandWord(word);
  } catch (error) {
    if (!(error instanceof Unclear)) throw error;
    walk.script.unclear ??= error.message;
    words = [{ kind: "split", value: "", text: word.text }];
  }
  walk.words += Math.max(words.length, 1);
  if (walk.words > MAX_WORDS) throw tooLarge(MAX_WORDS, "word");
  return words;
}

function markUnclear(node: SyntaxNode, walk: Walk): void {
  const text = cite(walk.script.source.slice(node.pos, node.end));
  walk.script.unclear ??= `Only running ${text} would tell what it does. Use plain commands joined by |, &&, || or ;.`;
}

function tooLarge(limit: number, noun: string): TooLarge {
  return new TooLarge(`The command has more than ${count(limit, noun)}. Split it into smaller commands.`);
}

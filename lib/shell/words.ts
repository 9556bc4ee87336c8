import { homedir } from "node:os";
import type { Word, WordPart } from "unbash";
import { type Atom, bare, expandBraces, isBare } from "./braces.ts";
import { cite, type ShellWord, Unclear } from "./script.ts";

// Anything richer can assign (`${a:=b}`) or evaluate text as code (`${a@P}`, `${a[b]}`).
const PLAIN_VARIABLE = /^\$(?:(\w+|[?$#])|\{(\w+)(:?-[\w ./-]*)?\})$/;
// Backquotes have quoting rules of their own, so only those that hold no quoting are read.
const PLAIN_SUBSTITUTION = /^(?:[$<>]\((?!\()|`[^\\'"#\n]*`$)/;

/** The arguments that bash makes of one written word. */
export function expandWord(word: Word): ShellWord[] {
  const atoms = word.parts ? word.parts.flatMap((part) => atomsOf(part, false)) : unquoted(word.text);
  const expanded = expandBraces(atoms, word.text);
  const whole = expanded[0] === atoms;
  // Braces expand first, so `{$,}{a@P}` assembles an expansion that no parser saw.
  const assembles = atoms.some(
    (atom, index) => isBare(atom, "$") && index < atoms.length - 1 && !(whole && isBare(atoms[index + 1], "/,.:")),
  );
  if (assembles) throw cannotTell(word.text);
  const span = whole ? { start: word.pos, end: word.end } : undefined;
  return expanded.filter((each) => each.length > 0).map((each) => ({ ...valueFor(each), text: word.text, span }));
}

function atomsOf(part: WordPart, quoted: boolean): Atom[] {
  const inner = (parts: readonly WordPart[]): Atom[] => parts.flatMap((each) => atomsOf(each, quoted));
  switch (part.type) {
    case "Literal":
      if (!quoted) return unquoted(part.text);
      // In case the parser missed an expansion: what it calls plain text must hold none.
      if (/`|\$[\w({[]/.test(part.text.replace(/\\(.)/gs, (_, next) => (next === "\n" ? "" : " ")))) break;
      return [{ kind: "quoted", text: part.value }];
    case "SingleQuoted":
      return [{ kind: "quoted", text: part.value }];
    case "AnsiCQuoted":
      // Control escapes and escaped line ends differ between releases of bash.
      if (/\\(?:[c\n]|x\{)/.test(part.text)) break;
      return [{ kind: "quoted", text: part.value }];
    case "DoubleQuoted":
      return [{ kind: "quoted", text: "" }, ...part.parts.flatMap((each) => atomsOf(each, true))];
    case "Glob":
      return part.parts ? [...bare("["), ...inner(part.parts), ...bare("]")] : bare(part.text);
    case "BraceExpansion":
      return part.parts ? [...bare("{"), ...inner(part.parts), ...bare("}")] : unquoted(part.text);
    case "SimpleExpansion":
    case "ParameterExpansion":
      return variable(part.text, quoted);
    case "CommandExpansion":
    case "ProcessSubstitution":
      if (!part.script || !PLAIN_SUBSTITUTION.test(part.text)) break;
      if (part.type === "ProcessSubstitution") return [{ kind: "unknown", text: "/" }];
      return [{ kind: quoted ? "unknown" : "split", text: "" }];
  }
  throw cannotTell(part.text);
}

function unquoted(text: string): Atom[] {
  return (text.match(/\\.|./gsu) ?? []).flatMap((piece): Atom[] => {
    if (piece === "\\\n") return [];
    // Bash would act on these, so meeting one here means that it splits the text differently from the parser.
    if (/^[ \t\n'"`;&|<>()\\]$/.test(piece)) throw cannotTell(text);
    return [piece.startsWith("\\") ? { kind: "quoted", text: piece.slice(1) } : { kind: "bare", text: piece }];
  });
}

function variable(text: string, quoted: boolean): Atom[] {
  const match = PLAIN_VARIABLE.exec(text);
  if (!match) throw cannotTell(text);
  const name = match[1] ?? match[2];
  const kind = quoted ? "unknown" : "split";
  // Both are absolute paths, so neither starts an option. $PWD may still split, since a repository names its folders.
  if (name === "HOME" && !/[\s*?[]/.test(homedir())) return [{ kind: "unknown", text: "/" }];
  return [{ kind, text: name === "HOME" || name === "PWD" ? "/" : "" }];
}

function valueFor(word: Atom[]): Pick<ShellWord, "kind" | "value"> {
  const atoms = expandTilde(word);
  const bracket = atoms.findIndex((atom) => isBare(atom, "["));
  const glob = atoms.some((atom, index) => isBare(atom, bracket >= 0 && index > bracket ? "*?]" : "*?"));
  const open = atoms.findIndex((atom) => atom.kind === "unknown" || atom.kind === "split");
  if (open < 0) return { kind: glob ? "glob" : "literal", value: textOf(atoms) };
  const split = glob || atoms.some((atom) => atom.kind === "split");
  return { kind: split ? "split" : "unknown", value: textOf(atoms.slice(0, open + 1)) };
}

function expandTilde(atoms: Atom[]): Atom[] {
  if (isBare(atoms[0], "~")) {
    const home = atoms.length === 1 || isBare(atoms[1], "/");
    // `~name`, `~+` and `~-` become a directory, or stay as they are.
    return [home ? { kind: "quoted", text: homedir() } : { kind: "unknown", text: "" }, ...atoms.slice(1)];
  }
  // Bash also expands it in an argument that looks like an assignment, such as `a=~/b`.
  const tilde = atoms.findIndex((atom, index) => isBare(atom, "~") && isBare(atoms[index - 1], "=:"));
  if (tilde < 0 || !/^\w+(?:\[.*\])?\+?=/s.test(textOf(atoms))) return atoms;
  return atoms.with(tilde, { kind: "unknown", text: "" });
}

function textOf(atoms: Atom[]): string {
  return atoms.map((atom) => atom.text).join("");
}

function cannotTell(text: string): Unclear {
  return new Unclear(
    `Only running ${cite(text)} would tell what it expands to. Write the value out, or single-quote it.`,
  );
}

import { cite, type ShellWord } from "./script.ts";

/** A table row: how one program or subcommand may be called. Whatever it does not list is refused. */
export interface Usage {
  /**
   * Separated by white space. `-abc` lists three flags, `-kt=` two options that need a value, and `-MC?` two whose
   * optional value is attached. `--name` is a flag or has an attached value; `--name=` needs a value.
   */
  options: string;
  /** No argument at all makes it write or run anything, so arguments known only at run time are fine. */
  harmless?: boolean;
  /** Options whose separate value may start with a dash. Elsewhere such a value might be read as an option. */
  dashValues?: readonly string[];
  /** Options that are safe with some values only. */
  values?: Readonly<Record<string, RegExp>>;
  /** Everything after the first operand is an operand, on some systems at least. */
  optionsFirst?: boolean;
  /** It passes its arguments on, so what follows `--` can still act as an option. */
  ignoresDashDash?: boolean;
  /** What to do instead, added to the refusal of an option. */
  instead?: string;
  /** A further check, for what the list of options cannot express. Returns the reason to refuse. */
  check?: (call: Call) => string | undefined;
}

export interface Call {
  /** `position` is the number of operands before the option. */
  options: { name: string; value: ShellWord | undefined; position: number }[];
  operands: ShellWord[];
}

/** Why a glob might expand to an option, if it might. */
export type GlobCheck = (word: ShellWord) => string | undefined;

type Arity = "nothing" | "value" | "attached";
type ParsedOption = { name: string; attached: string | undefined; needsValue: boolean };

/** Plain indexing would also find `constructor`. */
export function lookUp<Row>(table: Readonly<Record<string, Row>>, name: string): Row | undefined {
  return Object.hasOwn(table, name) ? table[name] : undefined;
}

/** Whether the call has any of `names`, which are separated by spaces. */
export function usesOption(call: Call, names: string): boolean {
  const wanted = names.split(" ");
  return call.options.some((option) => wanted.includes(option.name));
}

/** Sorts arguments into options and operands as the program would, or gives the reason to refuse them. */
export function parseCall(program: string, usage: Usage, args: ShellWord[], globs: GlobCheck): Call | string {
  const table = parseOptionList(usage.options);
  const call: Call = { options: [], operands: [] };
  const unpredictable: GlobCheck = (word) => (usage.harmless ? undefined : checkPredictable(program, word, globs));
  const rest = args.values();
  let ended = false;
  for (const word of rest) {
    if (ended || (usage.optionsFirst && call.operands.length > 0)) {
      call.operands.push(word);
      continue;
    }
    const refusal = unpredictable(word);
    if (refusal) return refusal;
    if (word.kind === "literal" && word.value === "--") {
      ended = !usage.ignoresDashDash;
      continue;
    }
    if (!/^-./s.test(word.value)) {
      call.operands.push(word);
      continue;
    }
    for (const { name, attached, needsValue } of splitOptions(word.value, table)) {
      if (!table.has(name)) return notListed(program, name, usage.instead);
      const separate = needsValue && attached === undefined ? rest.next().value : undefined;
      const value = attached === undefined ? separate : { ...word, value: attached };
      const refusal =
        (separate && (unpredictable(separate) ?? checkSeparate(program, usage, name, separate))) ??
        checkValue(program, usage, name, value);
      if (refusal) return refusal;
      call.options.push({ name, value, position: call.operands.length });
      // A glob's second match is no longer the option's value.
      if (separate?.kind === "glob") call.operands.push(separate);
    }
  }
  return usage.check?.(call) ?? call;
}

/** Refuses a word that could turn out to be an option which its text does not show. */
export function checkPredictable(program: string, word: ShellWord, globs: GlobCheck): string | undefined {
  if (word.kind === "literal") return undefined;
  if (word.kind === "glob") return globs(word);
  if (word.kind === "unknown" && /^(?:[^-]|--[\w-]+=)/.test(word.value)) return undefined;
  return `${cite(word.text)} could expand to an option that makes ${program} write. Find its value first, then write it out.`;
}

export function notListed(program: string, option: string, instead?: string): string {
  const advice = instead ?? "Leave it out, or spell it in full if it is abbreviated.";
  return `${cite(option)} is not among the read-only options of ${program}. ${advice}`;
}

function checkSeparate(program: string, usage: Usage, name: string, value: ShellWord): string | undefined {
  if (usage.harmless || usage.dashValues?.includes(name) || !/^-\d*\D/.test(value.value)) return undefined;
  const joined = `${name}${name.startsWith("--") ? "=" : ""}${value.text}`;
  return `${program} could read ${cite(value.text)} as an option. If it is a value, attach it: ${cite(joined)}.`;
}

function checkValue(program: string, usage: Usage, name: string, value: ShellWord | undefined): string | undefined {
  const allowed = usage.values?.[name];
  if (!allowed || !value || (value.kind === "literal" && allowed.test(value.value))) return undefined;
  return `${cite(value.value)} is not among the read-only values of ${program} ${name}. Leave the option out.`;
}

/** The options in one argument: a long one, or a bundle that ends at the first to take a value. */
function splitOptions(argument: string, table: Map<string, Arity>): ParsedOption[] {
  if (argument.startsWith("--")) {
    const equals = argument.indexOf("=");
    const name = equals < 0 ? argument : argument.slice(0, equals);
    const attached = equals < 0 ? undefined : argument.slice(equals + 1);
    return [{ name, attached, needsValue: table.get(name) === "value" }];
  }
  const bundle: ParsedOption[] = [];
  for (let index = 1; index < argument.length; index++) {
    const name = `-${argument[index]}`;
    const arity = table.get(name);
    const attached = arity === "nothing" ? undefined : argument.slice(index + 1) || undefined;
    bundle.push({ name, attached, needsValue: arity === "value" });
    if (arity !== "nothing") break;
  }
  return bundle;
}

function parseOptionList(options: string): Map<string, Arity> {
  const table = new Map<string, Arity>();
  for (const entry of options.match(/\S+/g) ?? []) {
    const arity = entry.endsWith("=") ? "value" : entry.endsWith("?") ? "attached" : "nothing";
    const names = arity === "nothing" ? entry : entry.slice(0, -1);
    if (names.startsWith("--")) table.set(names, arity);
    else for (const letter of names.slice(1)) table.set(`-${letter}`, arity);
  }
  return table;
}

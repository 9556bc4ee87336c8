import { tmpdir } from "node:os";
import { join } from "node:path";
import { type AnalyzedScript, reanalyze } from "../../../lib/shell/analysis.ts";

/** How long a chain such as `a=x; b=$a/y` is followed. */
const ROUNDS = 3;
/** A value that means the same with and without quotes. */
const PLAIN = /^[\p{L}\p{N}_./@+-]+$/u;

/** Fills in the variables whose values are known, so that `> "$TMPDIR/log"` can be checked. The result is never run. */
export function withKnownValues(script: AnalyzedScript, top: string): AnalyzedScript {
  let source = script.source.replace(/(?<=^|[\s;&(])(?:source|\.) +[\w./-]*bin\/activate\b/g, "true");
  const substitute = (pattern: RegExp, value: string): void => {
    if (PLAIN.test(value)) source = source.replace(pattern, () => value);
  };
  const variable = (name: string): RegExp => new RegExp(`\\$${name}\\b|\\$\\{${name}(?::-/tmp)?\\}`, "g");
  const timesSet = (name: string): number =>
    source.match(new RegExp(`(?<![\\w$/.-]|\\$\\{)${name}(?![\\w/.-])`, "g"))?.length ?? 0;

  const temporary = join(tmpdir(), "any");
  substitute(/\$\(mktemp(?: -[dqu]+)*\)/g, join(temporary, "file"));
  if (timesSet("TMPDIR") === 0) substitute(variable("TMPDIR"), temporary);
  if (!/\b(?:cd|pushd)\b/.test(source) && timesSet("PWD") === 0) substitute(/\$PWD\b|\$\{PWD\}|\$\(pwd\)/g, script.cwd);
  if (source.match(/\b(?:cd|pushd)\b(?! "?\$\(git rev-parse)/) === null)
    substitute(/\$\(git rev-parse --show-toplevel\)/g, top);

  let known = reanalyze(script, source);
  for (let round = 0; round < ROUNDS; round++) {
    for (const { name, value } of known.commands.flatMap((command) => (command.name ? [] : command.assignments))) {
      if (value.kind === "literal" && timesSet(name) === 1) substitute(variable(name), value.value);
    }
    known = reanalyze(known, source);
  }
  return known;
}

export interface Variable {
  name: string;
  value: string;
}

const QUOTED = String.raw`"(?<double>(?:\\[^]|[^"\\]){0,16384})"|'(?<single>[^']{0,16384})'|\x60(?<backtick>[^\x60]{0,16384})\x60`;
/** `NAME=`, fish's `set -gx NAME` and `SETUVAR NAME:`, and csh's `setenv NAME`. */
const TARGET = String.raw`(?<![\w$.])(?<name>[A-Za-z_][\w.]{0,99})[ \t]{0,40}=|\b(?:set|setenv|SETUVAR)(?: +-[\w-]+){0,4} +(?<set>\w{1,100})[ \t:]`;
/** The value is only looked ahead at, so that one inside it is found too, as in an alias or a connection string. */
const ASSIGNMENT = new RegExp(String.raw`(?:${TARGET})[ \t]{0,40}(?=${QUOTED}|(?<bare>.{0,16384}))`, "g");
/** As `env` or `cat` prints it, perhaps with a line number. */
const PRINTED =
  /^\ufeff?(?: {0,8}\d{1,8}[:\t])?(?:export |declare -x |# ?)?([A-Z][A-Z\d_]{0,99})=(?:"(-----BEGIN[^"]{1,16384})"|["']?([^\s"']+))/gm;

/**
 * Every value that a dotenv file or a shell script spells out, both as it is written and as a program would get it.
 * A dotenv parser would not do: it drops the lines that are commented out or overridden, which hold secrets too.
 */
export function assignmentsIn(text: string, syntax: "dotenv" | "shell"): Variable[] {
  return [...text.matchAll(ASSIGNMENT)].flatMap(({ groups = {}, index }) => {
    const { name = groups.set ?? "", double, single, backtick, bare = "" } = groups;
    const quoted = double ?? single ?? (syntax === "dotenv" ? backtick : undefined);
    const isNested = /[;?&]/.test(text[index - 1] ?? "");
    const values =
      quoted === undefined
        ? readingsOf(bare, syntax === "dotenv" && !isNested)
        : [quoted, quoted.replace(/\\(["$\\`])/g, "$1")];
    return [...new Set(values)].map((value) => ({ name, value }));
  });
}

/** The lines of a program's output that look like those of a dotenv file. */
export function printedAssignments(output: string): Variable[] {
  return [...output.matchAll(PRINTED)].map(([, name = "", key, word = ""]) => ({ name, value: key ?? word }));
}

/** Programs differ on where an unquoted value ends: at a space, at any `#`, or at a comment. */
function readingsOf(rest: string, fillsLine: boolean): string[] {
  const [word = ""] = rest.match(/^(?:\\.|[^\s;&|'"\\])*/) ?? [];
  const asShell = [word, word.replace(/\\(.)/g, "$1")];
  if (!fillsLine) return asShell;
  return [...asShell, ...[/(?:^|\s)#/, /#/].map((comment) => rest.split(comment)[0]?.trim() ?? "")];
}

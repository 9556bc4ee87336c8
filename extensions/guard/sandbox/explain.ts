import type { Settings } from "../../../lib/config/settings.ts";
import { OUTSIDE, UNGUARDED } from "../rules/outside.ts";
import type { CommandReport } from "./protocol.ts";

const SIGXCPU = 128 + 24;
/** Specific enough to count even if the script went on and exited with 0. */
const WRITE_REFUSED =
  /[:\]] (?:Read-only file system|Device or resource busy)|could not (?:write|lock) config file|unable to write upstream/i;
const DENIED =
  /Read-only file system|EROFS|EBUSY|Permission denied|Operation not permitted|EACCES|EPERM|no new privileges|Authentication failed|could not read Username|Host key verification failed|\bE401\b|ENEEDAUTH|gpg failed/i;
const NO_ROUTE =
  /Connection refused|ECONNREFUSED|Couldn't connect|Failed to connect|Network is unreachable|ENETUNREACH|EAI_AGAIN|name resolution|Could not resolve/i;
const NO_MEMORY =
  /out ?of ?memory|(?:cannot|can't|could not|failed to|unable to) allocate|MemoryError|bad_alloc|allocation (?:of \d+ bytes )?failed|memory exhausted|ENOMEM/i;

export interface CommandResult extends CommandReport {
  exitCode: number | null;
  /** The end of what it printed. */
  output: string;
  background: boolean;
}

export interface Confinement {
  in: "sandbox" | "read-only" | "open";
  workspace: string;
  tempDir: string;
  settings: Settings;
}

/** What the sandbox did to a command, and how to ask for more. The kernel's refusals show only in the output. */
export function explain(result: CommandResult, { in: where, workspace, tempDir, settings }: Confinement): string[] {
  const { exitCode, output, background, quarantined, restored, refusals } = result;
  const failed = exitCode !== 0;
  const ask = (mark: string): string => `send the command again with a first line "${mark} <why>".`;
  const limited = [
    exitCode === SIGXCPU &&
      `It used up its ${settings["guard.commandCpuMinutes"]} minutes of CPU time (guard.commandCpuMinutes).`,
    failed &&
      NO_MEMORY.test(output) &&
      `A process may use ${settings["guard.commandMemoryGb"]} GB. The user can raise guard.commandMemoryGb.`,
    ...quarantined.map(
      ({ path, kept }) =>
        `Refused: creating ${path} needs the user's yes, so it was moved to ${kept}. Use the write tool or \`git restore\`, which ask.`,
    ),
    ...restored.map(
      ({ path, kept }) =>
        `Refused: changing ${path} needs the user's yes, so it was put back${kept && ` and the changed file moved to ${kept}`}. \`git config\` asks.`,
    ),
  ];
  const blocked = WRITE_REFUSED.test(output) || (failed && DENIED.test(output));
  if (where === "read-only") return [...limited, blocked && "It ran read-only, with no network."].filter(isText);
  if (where === "open") {
    return [
      ...limited,
      blocked && `It ran without credentials, and cannot write protected files. If it needs them, ${ask(UNGUARDED)}`,
    ].filter(isText);
  }

  const denied = settings["guard.deny"].paths;
  const reasons = [
    blocked &&
      `The sandbox may be the cause: a command writes only to ${workspace} (not to .pi, or git's config and hooks), opens no Unix socket, and sees no credentials${denied.length > 0 ? ` or ${denied.join(", ")}` : ""}. In place of /tmp use $TMPDIR, which is ${tempDir}.`,
    ...new Set(
      refusals.map((line) =>
        line.replace(/^deny network-outbound (\S+) \((.*)\)$/s, "Refused: the connection to $1, because $2"),
      ),
    ),
    failed &&
      refusals.length === 0 &&
      NO_ROUTE.test(output) &&
      "It reaches other hosts only through $HTTPS_PROXY, and this machine's servers only where it names them as localhost:<port>.",
    background && "Its background jobs ended with it, and a server in it cannot be reached from elsewhere.",
  ].filter(isText);
  return [
    ...limited,
    ...reasons,
    reasons.length > 0 && `Only if it cannot work in the sandbox, ${ask(OUTSIDE)}`,
  ].filter(isText);
}

function isText(line: string | false): line is string {
  return line !== false;
}

import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { quote } from "../../extensions/guard/sandbox/script.ts";

/**
 * Flags for a short-lived Node. It ends before optimized code repays its compiling, so the optimizer is off. A small
 * young heap touches fewer new pages. A snapshot spares it the compiling of Node's own modules, which such flags, or a
 * shared build, would cost.
 */
function briefFlags(blob: string, ...more: string[]): string[] {
  const flags = ["--max-optimized-bytecode-size=0", "--max-semi-space-size=4", ...more, `--snapshot-blob=${blob}`];
  writeFileSync(`${blob}.cjs`, "");
  execFileSync(process.execPath, [...flags, "--build-snapshot", `${blob}.cjs`]);
  return flags;
}

/** A Pi starts subagents and the sandbox's keeper with `process.execPath`, so that is a script which adds their flags. */
function piFlags(folder: string): string[] {
  const [launcher, preload] = [join(folder, "node"), join(folder, "exec-path.cjs")];
  // Without lazy compiling, Pi's compile cache holds all of its functions.
  const pi = [...briefFlags(join(folder, "pi"), "--no-lazy"), `--require=${preload}`];
  const cases = Object.entries({ "cli.js": pi, "sandbox-host.js": briefFlags(join(folder, "keeper")) }).map(
    ([script, flags]) => `*/${script}) set -- ${flags.map(quote).join(" ")} "$@";;`,
  );
  const lines = ["#!/bin/sh", "case $1 in", ...cases, "esac", `exec ${quote(process.execPath)} "$@"`];
  writeFileSync(launcher, lines.join("\n"), { mode: 0o755 });
  writeFileSync(preload, `process.execPath = ${JSON.stringify(launcher)};`);
  return pi;
}

/** Once for a run. A worker has no hook for its own end, so it lists the folders that it keeps, to be removed here. */
export default function setup(): () => void {
  const folder = mkdtempSync(join(tmpdir(), "belay-run-"));
  const list = join(folder, "kept");
  writeFileSync(list, folder);
  process.env.TEST_KEPT_FOLDERS = list;
  process.env.TEST_NODE_FLAGS = JSON.stringify(piFlags(folder));
  return () => {
    for (const path of readFileSync(list, "utf8").split("\n")) rmSync(path, { recursive: true, force: true });
  };
}

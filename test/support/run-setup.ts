import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { quote } from "../../extensions/guard/sandbox/script.ts";

/**
 * Node's flags for the tests' Pis. They end before optimized code repays its compiling, so the optimizer is off. Without
 * lazy compiling, Pi's compile cache holds all of its functions. A snapshot does the same for Node's own modules.
 */
function piFlags(folder: string): string[] {
  const flags = ["--max-optimized-bytecode-size=0", "--no-lazy", `--snapshot-blob=${join(folder, "node.blob")}`];
  writeFileSync(join(folder, "empty.cjs"), "");
  execFileSync(process.execPath, [...flags, "--build-snapshot", join(folder, "empty.cjs")]);

  // A subagent's Pi is started with `process.execPath`, so that is a script which gives it the same flags.
  const [launcher, preload] = [join(folder, "node"), join(folder, "exec-path.cjs")];
  flags.push(`--require=${preload}`);
  writeFileSync(preload, `process.execPath = ${JSON.stringify(launcher)};`);
  const script = `case $1 in */cli.js) set -- ${flags.map(quote).join(" ")} "$@";; esac`;
  writeFileSync(launcher, `#!/bin/sh\n${script}\nexec ${quote(process.execPath)} "$@"\n`, { mode: 0o755 });
  return flags;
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

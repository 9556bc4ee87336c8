import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/**
 * Once for a run: Node's flags for the tests' Pis. They end before optimized code repays its compiling, so the optimizer
 * is off. A snapshot spares each the compiling of Node's own modules, which that flag, or a shared build, would cost.
 */
export default function setup(): () => void {
  const folder = mkdtempSync(join(tmpdir(), "belay-snapshot-"));
  const flags = ["--max-optimized-bytecode-size=0", `--snapshot-blob=${join(folder, "node.blob")}`];
  writeFileSync(join(folder, "empty.cjs"), "");
  execFileSync(process.execPath, [...flags, "--build-snapshot", join(folder, "empty.cjs")]);
  process.env.TEST_NODE_FLAGS = JSON.stringify(flags);
  return () => rmSync(folder, { recursive: true, force: true });
}

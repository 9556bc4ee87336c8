import { globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { checkout } from "../../scripts/paths.js";

/** Every Pi and every browser of a test is started through one of these. */
const LAUNCHERS = ["test/support/pi-setup.ts", "test/support/browser.ts"];

function reachesLauncher(file: string, seen: Set<string>): boolean {
  if (LAUNCHERS.includes(file)) return true;
  if (seen.has(file) || !file.startsWith("test/")) return false;
  seen.add(file);
  const imports = readFileSync(join(checkout, file), "utf8").matchAll(
    /^(?:(?:import|export) .*|\}) from "(\.[^"]+)";$/gm,
  );
  return imports.some(([, target = ""]) => reachesLauncher(join(dirname(file), target), seen));
}

/** The test files that start no Pi and no browser. */
export function unitTests(): string[] {
  return globSync("test/**/*.test.ts", { cwd: checkout }).filter((file) => !reachesLauncher(file, new Set()));
}

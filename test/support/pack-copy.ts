import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { checkout } from "../../scripts/paths.js";
import { makeScratch } from "./scratch.ts";

/** The pack as a local folder that has its dependencies but was never built. */
export function copyOfPack() {
  const folder = join(makeScratch({ git: false }).root, "pi-belay");
  for (const name of ["package.json", "agents", "extensions", "lib"]) {
    cpSync(join(checkout, name), join(folder, name), { recursive: true });
  }
  symlinkSync(join(checkout, "node_modules"), join(folder, "node_modules"));
  return folder;
}

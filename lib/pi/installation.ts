import { readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { getPackageDir } from "@earendil-works/pi-coding-agent";
import { isStandalone, scriptLaunch } from "../runtime/platform.ts";

/** The arguments with which `process.execPath` starts Pi. Under Pi's SDK, `process.argv[1]` is another program. */
export function piProgram(): string[] {
  if (isStandalone()) return [];
  const { bin } = JSON.parse(readFileSync(join(getPackageDir(), "package.json"), "utf8")) as { bin: { pi: string } };
  return scriptLaunch(join(getPackageDir(), bin.pi)).args;
}

/** The folders of compiled code that the next Pi will run. */
export function compileCaches(): { jiti: string; node: string } {
  return { jiti: join(tmpdir(), "jiti"), node: join(tmpdir(), "node-compile-cache") };
}

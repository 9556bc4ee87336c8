import { createRequire } from "node:module";
import { join } from "node:path";
import * as agent from "@earendil-works/pi-coding-agent";
import * as tui from "@earendil-works/pi-tui";
import { currentBuild, PACK } from "./dist.ts";

/**
 * Calls the default export of one of the build's entries, after building if need be. Node loads it, not Pi's loader,
 * which would compile a file at a time. It never throws, since that would end Pi.
 */
export async function runBuilt(entry: string, pi: agent.ExtensionAPI, ...args: unknown[]): Promise<void> {
  try {
    const folder = currentBuild() ?? (await (await import("./build.ts")).build());
    const modules = { "@earendil-works/pi-coding-agent": agent, "@earendil-works/pi-tui": tui };
    Object.assign(globalThis, { [Symbol.for("pi-belay.piModules")]: modules });
    await createRequire(import.meta.url)(join(folder, `${entry}.js`)).default(pi, ...args);
  } catch (error) {
    failClosed(pi, error);
  }
}

/** The person counts on the guard, so without it no tool runs. */
function failClosed(pi: agent.ExtensionAPI, error: unknown): void {
  const reason = `pi-belay failed to load, so every tool call is refused. Run "npm install" and "npm run build" in ${PACK} and restart Pi, or remove the pack.\n${error}`;
  pi.on("tool_call", () => ({ block: true, reason }));
  pi.on("session_start", (_event, ctx) => (ctx.hasUI ? ctx.ui.notify(reason, "error") : console.error(reason)));
}

import type { Needs } from "../../../lib/hub/extension.ts";
import type { Runtime } from "./runtime.ts";

/** Not the others: beside a subagent's start, for one, a second process would only slow it. */
const FILE_TOOLS = ["read", "edit", "write", "grep", "find", "ls"];

/**
 * The sandbox's process takes a quarter of a second to load, and a command usually follows the first use of a file. So
 * that call starts it. Returns a function that gives the process out, once.
 */
export function startEarly({ pi, session, config }: Needs<"pi" | "session" | "config">): () => Runtime | undefined {
  let runtime: Runtime | undefined;
  const stop = pi.on("tool_execution_start", async ({ toolName }) => {
    if (!FILE_TOOLS.includes(toolName)) return;
    stop();
    if (!pi.getActiveTools().includes("bash") || config.mayBeSet("guard.sandbox")) return;
    // The first command tries again, and reports what fails.
    runtime = await import("./runtime.ts").then(({ Runtime }) => new Runtime(session)).catch(() => undefined);
  });
  return () => {
    const started = runtime;
    runtime = undefined;
    stop();
    return started?.isRunning ? started : undefined;
  };
}

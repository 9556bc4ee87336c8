import type { Needs } from "../../../lib/hub/extension.ts";
import type { Runtime } from "./runtime.ts";

/**
 * The sandbox's process takes a quarter of a second to load, and a command usually follows a conversation's first tool
 * call. So that call starts it, whatever its tool. Returns a function that gives the process out, once.
 */
export function startEarly({ pi, session, config }: Needs<"pi" | "session" | "config">): () => Runtime | undefined {
  let runtime: Runtime | undefined;
  const stop = pi.on("tool_execution_start", async () => {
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

// The parsing process. It is JavaScript because Node will not run TypeScript that is installed under node_modules.
import { readFileSync } from "node:fs";
import module from "node:module";
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";

const MEMORY_CHECK_MS = 10;

if (isMainThread) {
  // This thread only watches, so it can act however busy the parser is. `exit` would wait for the parser's thread.
  const die = () => process.kill(process.pid, "SIGKILL");
  const answer = (/** @type {unknown} */ outcome) => process.send?.(outcome, die);
  process.on("disconnect", die);
  process.once("message", (/** @type {{ job: unknown, memoryBytes: number }} */ { job, memoryBytes }) => {
    // Told the limit, V8 collects garbage before it gets there.
    const resourceLimits = { maxOldGenerationSizeMb: (memoryBytes / 2 ** 20) * 0.8 };
    new Worker(import.meta.filename, { workerData: job, resourceLimits })
      .on("message", answer)
      .on("error", (/** @type {NodeJS.ErrnoException} */ { code, name }) =>
        answer(code === "ERR_WORKER_OUT_OF_MEMORY" ? "memory" : { cause: `its parser failed (${code ?? name}).` }),
      )
      .on("exit", () => answer({ cause: "its parser stopped without an answer." }));
    setInterval(() => process.memoryUsage.rss() > memoryBytes && answer("memory"), MEMORY_CHECK_MS);
  });
} else {
  // It requires an ES module, which Node 22.19 cannot do once there is a hook.
  await import("html-encoding-sniffer");
  // Bun has no such hooks, and needs none.
  module.registerHooks?.({
    load: (url, context, next) =>
      url.endsWith(".ts")
        ? {
            format: "module",
            source: module.stripTypeScriptTypes(readFileSync(new URL(url), "utf8")),
            shortCircuit: true,
          }
        : next(url, context),
  });
  const { parse } = await import("./parse.ts");
  parentPort?.postMessage(await parse(workerData));
}

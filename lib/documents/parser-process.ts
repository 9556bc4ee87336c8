import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";

const MEMORY_CHECK_MS = 10;

if (isMainThread) {
  // This thread only watches, so it can act however busy the parser is. `exit` would wait for the parser's thread.
  const die = (): true => process.kill(process.pid, "SIGKILL");
  const answer = (outcome: unknown): unknown => process.send?.(outcome, die);
  process.on("disconnect", die);
  process.once("message", ({ job, memoryBytes }: { job: unknown; memoryBytes: number }) => {
    // Told the limit, V8 collects garbage before it gets there.
    const resourceLimits = { maxOldGenerationSizeMb: (memoryBytes / 2 ** 20) * 0.8 };
    new Worker(import.meta.filename, { workerData: job, resourceLimits })
      .on("message", answer)
      .on("error", ({ code, name }: NodeJS.ErrnoException) =>
        answer(code === "ERR_WORKER_OUT_OF_MEMORY" ? "memory" : { cause: `its parser failed (${code ?? name}).` }),
      )
      .on("exit", () => answer({ cause: "its parser stopped without an answer." }));
    setInterval(() => process.memoryUsage.rss() > memoryBytes && answer("memory"), MEMORY_CHECK_MS);
  });
} else {
  const { parse } = await import("./parse.ts");
  parentPort?.postMessage(await parse(workerData));
}

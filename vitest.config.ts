import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

const LONG = /\/test\/(e2e|faults|bench|scripts|extensions\/subagent|lib\/documents)\//;
const isLong = ({ moduleId }: TestSpecification): number => Number(LONG.test(moduleId));

/** Without timings of an earlier run vitest goes by size, and a short file of long tests would run last and alone. */
class LongFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    return (await super.sort(files)).sort((a, b) => isLong(b) - isLong(a));
  }
}

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: ["test/support/run-setup.ts"],
    setupFiles: ["test/support/setup.ts"],
    // Tests also wait on timers and processes, so it takes more workers than cores to keep them all busy.
    maxWorkers: availableParallelism() + 2,
    // A worker loads Playwright and the source once for all of its files.
    isolate: false,
    sequence: { sequencer: LongFirst },
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});

import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

/**
 * The order of the files, by the first pattern that fits. The larger a worker, the longer it takes to start a process, so
 * the files that swell it come after those that start many. Small ones come last, so that no long file runs alone.
 */
const ORDER = [
  // These need none of the compile cache, which every Pi would otherwise be filling at once.
  /\/test\/(lib\/shell|e2e\/install|scripts)/,
  /\/test\/(e2e|faults\/faults|extensions\/(worktree|subagent)|architecture)/,
  /\/test\/(extensions\/(?!web-access)|lib\/hub|bench|releases)/,
  /\/test\/(extensions|faults|lib\/(documents|markdown))/,
  /./,
];
const rank = ({ moduleId }: TestSpecification): number => ORDER.findIndex((pattern) => pattern.test(moduleId));

class Ordered extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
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
    sequence: { sequencer: Ordered },
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});

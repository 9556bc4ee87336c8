import { piCli } from "../../scripts/paths.js";
import { oldestNode, oldestPiCli, standalonePi } from "../../scripts/runtimes.js";

/** The command that starts Pi. */
export const RUNTIMES = {
  "newest-pi": [process.execPath, piCli],
  "oldest-pi": [process.execPath, oldestPiCli],
  "oldest-node": [oldestNode, piCli],
  standalone: [standalonePi],
};

export type Runtime = keyof typeof RUNTIMES;

/** `TEST_RUNTIME=standalone npm test` runs every test's Pi that way. */
export const commandOf = (runtime = process.env.TEST_RUNTIME ?? "newest-pi"): string[] => RUNTIMES[runtime];

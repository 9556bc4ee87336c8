import { join } from "node:path";
import { bootstrap } from "./bootstrap.js";
import { checkout } from "./paths.js";
import { run } from "./run.js";

const { env } = await bootstrap(["git", "ripgrep", "file", "procps"]);
const vitest = join(checkout, "node_modules", ".bin", "vitest");
process.exitCode = await run(vitest, ["run", "--mode=unit", ...process.argv.slice(2)], { cwd: checkout, env });

import { readdirSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { openScope } from "../support/cleanup.ts";

/** The default export of a `<name>.bench.ts`. It prints its figures and says whether they kept their budgets. */
export type Benchmark = () => Promise<boolean>;

const SUFFIX = ".bench.ts";

const known = readdirSync(import.meta.dirname)
  .filter((file) => file.endsWith(SUFFIX))
  .map((file) => file.slice(0, -SUFFIX.length));
const asked = process.argv.slice(2);
const unknown = asked.find((name) => !known.includes(name));
if (unknown) {
  console.error(`There is no benchmark "${unknown}". Choose from: ${known.join(", ")}.`);
  process.exit(2);
}

console.log(`Node ${process.versions.node} on ${process.platform}, ${availableParallelism()} × ${cpus()[0]?.model}`);
for (const name of asked.length > 0 ? asked : known) {
  console.log(`\n${name}`);
  const benchmark: Benchmark = (await import(`./${name}${SUFFIX}`)).default;
  const close = openScope();
  if (!(await benchmark().finally(close))) process.exitCode = 1;
}

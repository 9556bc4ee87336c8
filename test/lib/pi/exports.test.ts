import { globSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkout } from "../../../scripts/paths.js";
import { runPi } from "../../support/pi.ts";
import { makeScratch } from "../../support/scratch.ts";
import { reported } from "./support.ts";

const PACKAGE = "@earendil-works/pi-coding-agent";

// Pi's docs leave out some of these, and tsc checks them against the newest Pi only.
test("Pi exports every value that the pack imports from it", async () => {
  const imported = globSync(join(checkout, "{extensions,lib}/**/*.ts"))
    .flatMap((file) => readFileSync(file, "utf8").match(`import \\{([^}]*)\\} from "${PACKAGE}"`)?.[1].split(",") ?? [])
    .map((name) => name.trim().split(" ")[0])
    .filter((name) => name && name !== "type");
  const scratch = makeScratch({ git: false });
  const entry = join(scratch.root, "exports.ts");
  const body = 'console.error("report", JSON.stringify(Object.keys(all)))';
  writeFileSync(entry, `import * as all from "${PACKAGE}"; export default () => ${body};`);
  const [exported] = reported((await runPi({ scratch, packages: [], args: ["-e", entry, "go"] })).stderr);
  expect(imported).toContain("hasTrustRequiringProjectResources");
  expect(imported.filter((name) => !exported.includes(name))).toEqual([]);
});

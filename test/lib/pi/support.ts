import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { checkout } from "../../../scripts/paths.js";
import { makeScratch } from "../../support/scratch.ts";

/**
 * Options for a Pi without the pack, and with one extension for each of `bodies`. A body has `pi`, the exports of `file`
 * in lib/pi as `lib`, and `report(value)`, which `reported` reads back.
 */
export function barePi(file: string, bodies: string[], args: string[] = []) {
  const scratch = makeScratch({ git: false });
  const entries = bodies.flatMap((body, index) => {
    const entry = join(scratch.root, `extension-${index}.ts`);
    const source = [
      `import * as lib from ${JSON.stringify(join(checkout, "lib", "pi", file))};`,
      'const report = (value) => console.error("report", JSON.stringify(value));',
      `export default (pi) => { ${body} };`,
    ];
    writeFileSync(entry, source.join("\n"));
    return ["-e", entry];
  });
  return { scratch, packages: [], args: [...entries, ...args] };
}

export function reported(stderr: string) {
  return [...stderr.matchAll(/^report (.*)$/gm)].map(([, json]) => JSON.parse(json));
}

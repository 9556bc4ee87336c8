import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkout } from "../../scripts/paths.js";
import { generated } from "../../scripts/settings-reference.ts";

test("the schema, the settings reference and the list of extensions are current", () => {
  for (const [file, content] of Object.entries(generated())) {
    expect(readFileSync(join(checkout, file), "utf8"), `Run npm run docs for ${file}`).toBe(content);
  }
});

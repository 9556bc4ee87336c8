import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { checkout } from "../../scripts/paths.js";
import { makeScratch } from "../support/scratch.ts";

/** An entry as the pack's own are written: it registers a command and a tool, and loads their bodies on first use. */
function entry(name: string): string {
  return `import { Type } from "typebox";
import { defineExtension } from ${JSON.stringify(join(checkout, "lib", "hub", "define.ts"))};

export default defineExtension({
  name: "${name}",
  start(extension) {
    const body = () => extension.hub.load(() => import("./body.ts"));
    extension.command("${name}", {
      description: "Open the ${name} page",
      usage: { "": "open the page", list: "list the items" },
      run: async (argument: string) => (await body()).run(argument),
    });
    extension.tool(
      {
        name: "${name}",
        label: "${name}",
        description: "List, show or add the items that this repository's sessions share.",
        parameters: Type.Object({
          action: Type.Unsafe<string>({ type: "string", enum: ["list", "show", "add"] }),
          id: Type.Optional(Type.Number()),
          text: Type.Optional(Type.String({ description: "What to add" })),
        }),
        execute: async (_id: string, input: unknown) => (await body()).execute(input),
      },
      () => ({ kind: "read", paths: [] }),
    );
  },
});
`;
}

/** A Pi package that stands in for extensions not yet written. It is only ever started, so it has no bodies. */
export function makeThinEntries(count: number): { dir: string; tools: string[] } {
  const dir = makeScratch({ git: false }).cwd;
  const tools = Array.from({ length: count }, (_, index) => `thin${index + 1}`);
  for (const name of tools) writeFileSync(join(dir, `${name}.ts`), entry(name));
  const manifest = { name: "thin-entries", type: "module", pi: { extensions: tools.map((name) => `./${name}.ts`) } };
  writeFileSync(join(dir, "package.json"), JSON.stringify(manifest));
  return { dir, tools };
}

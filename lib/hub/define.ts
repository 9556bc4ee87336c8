import type { ExtensionFactory } from "@earendil-works/pi-coding-agent";
import type { Definition } from "./definition.ts";

/** The pack's list takes the `definition`. Pi calls the function where the file is loaded alone, with `-e`. */
export function defineExtension(definition: Definition): ExtensionFactory & { definition: Definition } {
  const alone: ExtensionFactory = async (pi) => (await import("../build/load.ts")).runBuilt("pack", pi, definition);
  return Object.assign(alone, { definition });
}

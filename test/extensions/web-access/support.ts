import { join } from "node:path";
import { checkout } from "../../../scripts/paths.js";
import { call } from "../../support/model.ts";
import { startPi } from "../../support/pi.ts";

export type Pi = Awaited<ReturnType<typeof startPi>>;

export const entry = (name: string) => join(checkout, "extensions", name, "index.ts");
export const fetchOf = (url: string, more: object = {}) => call("web_fetch", { url, ...more });
export const searchOf = (query: string, more: object = {}) => call("web_search", { query, ...more });

/** A Pi with this extension alone, and whatever `args` adds. It has no search provider unless `config` has some. */
export function startAlone({ config, args = [], ...rest }: Parameters<typeof startPi>[0] & { config: object }) {
  return startPi({
    packages: [],
    ...rest,
    config: { search: { providers: [] }, ...config },
    args: ["-e", entry("web-access"), ...args],
  });
}

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { readLoosely } from "../../../lib/fs/text-file.ts";
import { trustedPath } from "../../../lib/runtime/programs.ts";
import type { Places } from "../rules/places.ts";
import { npmrcWithoutSecrets } from "./environment.ts";

const MAX_CONFIG_BYTES = 1024 * 1024;
const INDEX_VARIABLES = ["npm_config_registry", "NPM_CONFIG_REGISTRY", "PIP_INDEX_URL", "UV_INDEX_URL", "GOPROXY"];

/** A host as the lists name it: without the port if that is 80 or 443. */
export function hostName(host: string, port: number | string): string {
  const name = /^(?:localhost|\[?::1\]?)$/.test(host)
    ? "127.0.0.1"
    : host.includes(":") && !host.startsWith("[")
      ? `[${host}]`
      : host;
  return ["", "80", "443"].includes(String(port)) ? name : `${name}:${port}`;
}

/** The person's package registries and this repository's remotes. The workspace's `.npmrc` is ignored, since the model can edit it. */
export async function usualHosts(places: Places, neutralDir: string): Promise<string[]> {
  const env = { ...process.env, PATH: trustedPath(places.writable) };
  const npm = await promisify(execFile)("npm", ["config", "get", "registry"], { cwd: neutralDir, env }).catch(
    () => undefined,
  );
  const urls = [npm?.stdout ?? "", ...addresses(places)].flatMap((text) => text.match(/https?:\/\/[^\s,"]+/g) ?? []);
  return [
    ...new Set(urls.flatMap((url) => URL.parse(url) ?? []).map(({ hostname, port }) => hostName(hostname, port))),
  ];
}

function addresses({ git }: Places): string[] {
  const config = git && join(git.common, "config");
  const remotes = config && existsSync(config) ? readLoosely(config, MAX_CONFIG_BYTES) : "";
  return [
    ...INDEX_VARIABLES.flatMap((name) => process.env[name] ?? []),
    ...(npmrcWithoutSecrets().match(/^\S*registry\s*=.*/gm) ?? []),
    ...(remotes.match(/^\s*url\s*=.*/gm) ?? []),
  ];
}

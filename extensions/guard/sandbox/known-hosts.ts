import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { readLoosely } from "../../../lib/fs/text-file.ts";
import type { Places } from "../rules/places.ts";
import { npmrcWithoutSecrets } from "./environment.ts";

const MAX_CONFIG_BYTES = 1024 * 1024;
const INDEX_VARIABLES = ["npm_config_registry", "NPM_CONFIG_REGISTRY", "PIP_INDEX_URL", "UV_INDEX_URL", "GOPROXY"];
/** The library's own relays listen on these inside the sandbox. */
const TAKEN_PORTS = [1080, 3128];

/** A host as the lists name it: without the port if that is 80 or 443. */
export function hostName(host: string, port: number | string): string {
  const name = host.includes(":") && !host.startsWith("[") ? `[${host}]` : host.replace(/^localhost$/, "127.0.0.1");
  return ["", "80", "443"].includes(String(port)) ? name : `${name}:${port}`;
}

/** The person's package registries and this repository's remotes. The workspace's `.npmrc` is ignored, since the model can edit it. */
export async function usualHosts(places: Places, neutralDir: string): Promise<string[]> {
  const npm = await promisify(execFile)("npm", ["config", "get", "registry"], { cwd: neutralDir }).catch(
    () => undefined,
  );
  const urls = [npm?.stdout ?? "", ...addresses(places)].flatMap((text) => text.match(/https?:\/\/[^\s,"]+/g) ?? []);
  return [
    ...new Set(urls.flatMap((url) => URL.parse(url) ?? []).map(({ hostname, port }) => hostName(hostname, port))),
  ];
}

/** The ports of this machine's loopback on which something listens, and which `texts` or the configuration name. */
export function loopbackPorts(texts: string[], places: Places): number[] {
  const named = [...texts, ...addresses(places)].flatMap((text) =>
    [...text.matchAll(/\b(?:localhost|127\.0\.0\.1):(\d{1,5})\b/g)].map(([, port]) => Number(port)),
  );
  if (named.length === 0 || process.platform !== "linux") return [];
  const tables = ["tcp", "tcp6"].map((name) => `/proc/net/${name}`).filter((table) => existsSync(table));
  const listening = tables.flatMap((table) =>
    [...readFileSync(table, "utf8").matchAll(/:(\w{4}) 0+:0000 0A/g)].map(([, port = ""]) => Number.parseInt(port, 16)),
  );
  return [...new Set(named)].filter((port) => listening.includes(port) && !TAKEN_PORTS.includes(port));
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

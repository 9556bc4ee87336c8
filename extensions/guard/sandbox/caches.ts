import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

/**
 * Variables that give confined commands package caches of their own. The person's own caches hold code
 * that runs unconfined, such as an MCP server that npx starts.
 */
const MOVABLE = {
  npm_config_cache: "npm",
  npm_package_config_node_gyp_devdir: "node-gyp",
  COREPACK_HOME: "corepack",
  YARN_CACHE_FOLDER: "yarn",
  BUN_INSTALL_CACHE_DIR: "bun",
  DENO_DIR: "deno",
  PIP_CACHE_DIR: "pip",
  UV_CACHE_DIR: "uv",
  POETRY_CACHE_DIR: "poetry",
  PRE_COMMIT_HOME: "pre-commit",
  GOCACHE: "go-build",
  GOMODCACHE: "go-mod",
  GRADLE_USER_HOME: "gradle",
  COMPOSER_CACHE_DIR: "composer",
  NUGET_PACKAGES: "nuget",
  CCACHE_DIR: "ccache",
};

/** Caches that stay shared, since moving them would move settings or programs too. */
const SHARED = [
  ".cargo/registry",
  ".cargo/git",
  ".m2/repository",
  ".yarn/berry",
  "go/pkg/sumdb",
  ".local/share/pnpm/store",
  ".cache/pnpm",
  "Library/pnpm/store",
  "Library/Caches/pnpm",
];

export function ownCache(): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "pi-belay");
}

export function cacheVariables(): Record<string, string> {
  return Object.fromEntries(Object.entries(MOVABLE).map(([name, folder]) => [name, join(ownCache(), folder)]));
}

export function writableCaches(): string[] {
  return [ownCache(), ...SHARED.map((path) => join(homedir(), path))].filter((path) => existsSync(path));
}

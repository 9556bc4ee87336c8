import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { hasEntry } from "../../../lib/fs/letter-case.ts";
import { leadsTo } from "../../../lib/fs/path.ts";
import { quote } from "../../../lib/shell/quote.ts";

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

/** Where the home folder has no private copy, these move too. Moving them is clumsier, since they hold settings. */
const ALSO_MOVABLE = {
  XDG_CACHE_HOME: "xdg",
  CARGO_HOME: "cargo",
  YARN_GLOBAL_FOLDER: "yarn-berry",
  pnpm_config_store_dir: "pnpm",
  GOPATH: "go",
};
/** Downloads that a tool would miss in the moved folder, by that folder. */
const STILL_READ = {
  xdg: () => ["ms-playwright", "Cypress", "puppeteer"].map((name) => join(cacheHome(), name)),
  cargo: () =>
    ["config", "config.toml", "bin"].map((name) => join(process.env.CARGO_HOME || join(homedir(), ".cargo"), name)),
};

function cacheHome(): string {
  return process.env.XDG_CACHE_HOME || join(homedir(), ".cache");
}

export function ownCache(): string {
  return join(cacheHome(), "pi-belay");
}

/** Holds each project's private copy of the home folder. Commands write it only through an overlay. */
export function layersFolder(): string {
  return leadsTo(`${ownCache()}-layers`)[0] ?? `${ownCache()}-layers`;
}

export function cacheVariables(env: NodeJS.ProcessEnv, hasPrivateHome: boolean): NodeJS.ProcessEnv {
  const moved = Object.entries({ ...MOVABLE, ...(hasPrivateHome ? {} : ALSO_MOVABLE) });
  const variables = Object.fromEntries(moved.map(([name, folder]) => [name, join(ownCache(), folder)]));
  if (hasPrivateHome) return variables;
  return { ...variables, MAVEN_OPTS: `${env.MAVEN_OPTS ?? ""} -Dmaven.repo.local=${join(ownCache(), "maven")}`.trim() };
}

/** A line for the command's shell. Commands can write these folders, so Pi itself must not. */
export function linksIntoCaches(): string {
  const links = Object.entries(STILL_READ).flatMap(([folder, sources]) =>
    sources()
      .map((source) => ({ source, link: join(ownCache(), folder, basename(source)) }))
      .filter(({ source, link }) => existsSync(source) && !hasEntry(link)),
  );
  const commands = links.map(
    ({ source, link }) => `mkdir -p ${quote(dirname(link))}; ln -s ${quote(source)} ${quote(link)}; `,
  );
  return commands.length > 0 ? `{ ${commands.join("")}} 2>/dev/null; ` : "";
}

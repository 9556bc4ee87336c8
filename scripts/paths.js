import { accessSync, constants, statSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const checkout = dirname(dirname(fileURLToPath(import.meta.url)));

export const piCli = join(checkout, "node_modules/@earendil-works/pi-coding-agent/dist/bundle/cli.js");

/** The headless shell comes first, because it opens a page for much less CPU. */
export const chromiumNames = [
  "chromium-headless-shell",
  "chromium",
  "chromium-browser",
  "google-chrome",
  "google-chrome-stable",
  "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
  "/Applications/Chromium.app/Contents/MacOS/Chromium",
];

/** @param {string} path */
function isProgram(path) {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/**
 * The full path of the first of these programs that is on PATH, or at the absolute path given.
 * @param {string[]} names
 */
export function findProgram(names) {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  return names.flatMap((name) => folders.map((folder) => resolve(folder, name))).find(isProgram);
}

/**
 * PATH with this Node first, so that npm and every `#!/usr/bin/env node` script run on it too.
 * @param {string} node
 */
export function pathWith(node, env = process.env) {
  return [dirname(node), env.PATH].filter(Boolean).join(delimiter);
}

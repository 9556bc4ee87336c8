// The other ways in which people run Pi, for the tests: the oldest Pi, the oldest Node, and Pi's standalone binary.
// Also a git that is new enough for reftable.
import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { install } from "./bootstrap.js";
import { checkout, findProgram, piCli } from "./paths.js";

const manifests = join(checkout, "test", "runtimes");
const folder = join(checkout, ".tools", "runtimes");
const piPackage = join(dirname(piCli), "..", "..");

export const oldestPiCli = join(folder, "node_modules/@earendil-works/pi-coding-agent/dist/bundle/cli.js");
export const oldestNode = join(checkout, ".tools", "oldest-node", "bin", "node");
export const newGit = join(checkout, ".tools", "new-git", "bin", "git");
export const standalonePi = join(folder, "standalone", "pi");

/** @param {NodeJS.ProcessEnv} env */
export async function installRuntimes(env) {
  if (!existsSync(manifests)) return;
  await Promise.all([installPackages(env), installNode().then(installGit)]);
}

/** @param {NodeJS.ProcessEnv} env */
async function installPackages(env) {
  const stamp = join(folder, "stamp");
  const wanted = [join(manifests, "package-lock.json"), join(piPackage, "package.json")]
    .map((file) => readFileSync(file, "utf8"))
    .join();
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === wanted) return;
  rmSync(folder, { recursive: true, force: true });
  cpSync(manifests, folder, { recursive: true });
  await install("npm", ["ci", "--no-audit", "--prefix", folder], env);

  // As Pi's own `build:binary` does it, but for the assets that no test needs.
  const flags = ["--no-compile-autoload-bunfig", "--no-compile-autoload-dotenv", "--compile-autoload-package-json"];
  const entry = join(piPackage, "dist/bun/cli.js");
  await install(join(folder, "node_modules/.bin/bun"), [
    "build",
    "--compile",
    ...flags,
    entry,
    "--outfile",
    standalonePi,
  ]);
  cpSync(join(piPackage, "package.json"), join(dirname(standalonePi), "package.json"));
  cpSync(join(piPackage, "dist/modes/interactive/theme"), join(dirname(standalonePi), "theme"), { recursive: true });
  writeFileSync(stamp, wanted);
}

/** Without micromamba, the tests on it are skipped and reported. */
async function installNode() {
  if (existsSync(oldestNode) || !findProgram(["micromamba"])) return;
  const version = JSON.parse(readFileSync(join(checkout, "package.json"), "utf8")).engines.node.replace(">=", "");
  const prefix = dirname(dirname(oldestNode));
  await install("micromamba", [
    "create",
    "--yes",
    "--quiet",
    "--prefix",
    prefix,
    "-c",
    "conda-forge",
    `nodejs=${version}.0`,
  ]);
}

/** Without micromamba, the tests on it are skipped and reported. */
async function installGit() {
  if (existsSync(newGit) || !findProgram(["micromamba"])) return;
  const prefix = dirname(dirname(newGit));
  await install("micromamba", ["create", "--yes", "--quiet", "--prefix", prefix, "-c", "conda-forge", "git>=2.45"]);
}

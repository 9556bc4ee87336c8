import { existsSync, readdirSync } from "node:fs";
import { join, posix } from "node:path";
import { typed } from "../repository.ts";

interface Installer {
  lockFile: string;
  /** It installs exactly what the lock file says. */
  command: string;
  /** Where the packages go. The first that matches a folder is the one that it gets. */
  makes: string;
  /** The entry holds only if this file is beside the lock file. */
  beside?: string;
  /** By default the packages are shared by all checkouts, so they are missing only if the main one has its own. */
  isUsuallyShared?: boolean;
}

/** Cargo, Go, Maven, Gradle and NuGet are not here, because a build fetches what it needs. */
const INSTALLERS: readonly Installer[] = [
  { lockFile: "pnpm-lock.yaml", command: "pnpm install --frozen-lockfile", makes: "node_modules" },
  { lockFile: "bun.lock", command: "bun install --frozen-lockfile", makes: "node_modules" },
  { lockFile: "bun.lockb", command: "bun install --frozen-lockfile", makes: "node_modules" },
  { lockFile: "yarn.lock", command: "yarn install --immutable", makes: "node_modules", beside: ".yarnrc.yml" },
  { lockFile: "yarn.lock", command: "yarn install --frozen-lockfile", makes: "node_modules" },
  { lockFile: "package-lock.json", command: "npm ci", makes: "node_modules" },
  { lockFile: "npm-shrinkwrap.json", command: "npm ci", makes: "node_modules" },
  { lockFile: "deno.lock", command: "deno install --frozen", makes: "node_modules", isUsuallyShared: true },
  { lockFile: "uv.lock", command: "uv sync --frozen", makes: ".venv" },
  { lockFile: "poetry.lock", command: "poetry install", makes: ".venv" },
  { lockFile: "pdm.lock", command: "pdm sync", makes: ".venv" },
  { lockFile: "Pipfile.lock", command: "pipenv sync --dev", makes: ".venv" },
  { lockFile: "pixi.lock", command: "pixi install --frozen", makes: ".pixi/envs" },
  { lockFile: "Gemfile.lock", command: "bundle install", makes: "vendor/bundle", isUsuallyShared: true },
  { lockFile: "composer.lock", command: "composer install", makes: "vendor/autoload.php" },
  { lockFile: "mix.lock", command: "mix deps.get", makes: "deps" },
  { lockFile: "pubspec.lock", command: "flutter pub get", makes: ".dart_tool", beside: ".metadata" },
  { lockFile: "pubspec.lock", command: "dart pub get", makes: ".dart_tool" },
  { lockFile: "Podfile.lock", command: "pod install --deployment", makes: "Pods" },
];

/** Packages that a checkout's lock file names. The paths are from the top of the checkout. */
export interface Install {
  program: string;
  command: string;
  lockFile: string;
  makes: string;
  /** The main checkout has them in the same place. */
  isInSource: boolean;
}

/** What could be installed in `dir`: at its top, on the way to `subfolder`, and one folder down where `source` has done so. */
export function installsFor(dir: string, source: string, subfolder: string): Install[] {
  const onTheWay = new Set([".", ...subfolder.split("/").map((_, at, names) => posix.join(...names.slice(0, at + 1)))]);
  const below = readdirSync(dir, { withFileTypes: true }).flatMap((entry) => (entry.isDirectory() ? entry.name : []));
  return [...new Set([...onTheWay, ...below])].flatMap((folder) => {
    const has = (top: string, name: string): boolean => existsSync(join(top, folder, name));
    const locked = INSTALLERS.filter(({ lockFile, beside }) => has(dir, lockFile) && (!beside || has(dir, beside)));
    return locked
      .filter((each) => each === locked.find(({ makes }) => makes === each.makes))
      .filter(({ makes, isUsuallyShared }) => has(source, makes) || (onTheWay.has(folder) && !isUsuallyShared))
      .map(({ command, lockFile, makes }) => ({
        program: command.split(" ")[0] ?? "",
        command: folder === "." ? command : `cd ${typed(`./${folder}`)} && ${command}`,
        lockFile: posix.join(folder, lockFile),
        makes: posix.join(folder, makes),
        isInSource: has(source, makes),
      }));
  });
}

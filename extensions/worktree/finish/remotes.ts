import { resolve } from "node:path";
import { isUnder, realLocation } from "../../../lib/fs/path.ts";
import { commitOf } from "../git.ts";
import { type Repository, some, typed } from "../repository.ts";
import { type Forge, forgeOf } from "./forge.ts";
import { baseDirOf, complaintOf, runGit, withoutLogins } from "./run.ts";

export interface Remote {
  name: string;
  /** Its URLs, without a login. */
  shown: string;
  forge: Forge | undefined;
}

export interface Route {
  /** Where the branch is pushed, and where the pull request is opened. They differ with a fork. */
  push: Remote;
  base: Remote;
  /** What the target is called there. */
  wanted: string | undefined;
}

/** Picks the remotes as git and gh would. */
export async function routeOf(repository: Repository, branch: string, target: string | undefined): Promise<Route> {
  const { git } = repository;
  const setting = (key: string): Promise<string> => git("config", "--default=", "--get", key);
  const names = (await git("remote")).split("\n").filter(Boolean);
  // Only a remote's name counts. These settings may also hold a URL, and a command may set a branch's upstream.
  const firstOf = (...candidates: (string | undefined)[]): string | undefined =>
    candidates.find((name) => name && names.includes(name));
  if (names.length === 0) throw new Error("this repository has no remote. Add one with git remote add origin <url>.");
  const targets = target && (await setting(`branch.${target}.remote`));
  const pushed = firstOf(
    await setting(`branch.${branch}.pushRemote`),
    await setting("remote.pushDefault"),
    await setting(`branch.${branch}.remote`),
    "origin",
    targets,
    names.length === 1 ? names[0] : undefined,
  );
  if (!pushed) {
    throw new Error(
      `it could go to ${some(names)}. Choose with git config remote.pushDefault ${typed(names[0] ?? "")}.`,
    );
  }
  const defaults = await git("config", "--get-regexp", String.raw`^remote\..*\.gh-resolved$`, "^base$").catch(() => "");
  const based = firstOf(/^remote\.(.*)\.gh-resolved /.exec(defaults)?.[1], "upstream", targets, "origin") ?? pushed;
  const tracked = based === targets && (await setting(`branch.${target}.merge`)).replace(/^refs\/heads\//, "");
  return {
    push: await remoteOf(repository, pushed, true),
    base: await remoteOf(repository, based, false),
    wanted: tracked || target,
  };
}

async function remoteOf(repository: Repository, name: string, forPush: boolean): Promise<Remote> {
  const { git, common, main, trees } = repository;
  const home = baseDirOf(repository);
  const urls = (await git("remote", "get-url", ...(forPush ? ["--push", "--all"] : []), "--", name)).split("\n");
  const writable = [common, ...(main ? [main.dir] : []), ...trees.map(({ dir }) => dir)];
  for (const url of urls.filter((each) => !/^(?!file:)[^/]+:/.test(each))) {
    const folder = realLocation(resolve(home, url.replace(/^file:\/\//, "")));
    if (writable.some((dir) => isUnder(dir, folder))) {
      throw new Error(`the remote ${name} lies in a checkout, where the agent can write the hooks that a push runs.`);
    }
  }
  // `insteadOf` may lead to a mirror that has no web pages.
  const written = await git("config", "--default=", "--get", `remote.${name}.url`);
  const forge = (await forgeOf(urls[0] ?? "", home)) ?? (await forgeOf(written, home));
  return { name, shown: withoutLogins(urls.join(", ")), forge };
}

export interface RemoteBranches {
  /** Its default branch. */
  main: string | undefined;
  tips: Map<string, string>;
}

/** Asks the remote, since what was last fetched may be old. Their commits are fetched if they are new. */
export async function branchesOn(
  repository: Repository,
  { name }: Remote,
  branches: string[],
  signal: AbortSignal,
): Promise<RemoteBranches> {
  const ask = async (...args: string[]): Promise<string> => {
    const result = await runGit(baseDirOf(repository), args, { signal });
    if (!result.ok) throw new Error(`${name} could not be read: ${complaintOf(result)}`);
    return result.stdout;
  };
  const listing = await ask(
    "ls-remote",
    "--symref",
    "--",
    name,
    "HEAD",
    ...branches.map((each) => `refs/heads/${each}`),
  );
  const main = /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listing)?.[1];
  const tips = new Map<string, string>();
  for (const [, tip = "", branch = main] of listing.matchAll(/^([\da-f]+)\t(?:HEAD|refs\/heads\/(.+))$/gm)) {
    if (branch) tips.set(branch, tip);
  }
  const unknown: string[] = [];
  for (const [branch, tip] of tips) if (!(await commitOf(repository.git, tip))) unknown.push(`refs/heads/${branch}`);
  const only = [
    "--quiet",
    "--no-tags",
    "--no-prune",
    "--no-recurse-submodules",
    "--no-write-fetch-head",
    "--no-auto-gc",
  ];
  // With no refmap, no ref moves: that of a remote's branch is what `--force-with-lease` goes by.
  if (unknown.length > 0) await ask("fetch", ...only, "--refmap=", "--", name, ...unknown);
  return { main, tips };
}

import { existsSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import picomatch from "picomatch";
import type { Offers } from "../../../lib/hub/offers.ts";
import { fieldsOf, hostGit } from "../git.ts";

const MAX_BYTES = 256 * 1024;
/** Names of local settings. A build's output is ignored too, but a copy of that would pass for up to date. */
const isLocalSettings = picomatch(
  [
    ".env*",
    "*.env",
    ".dev.vars*",
    ".npmrc",
    ".*-version{,s}",
    "{,*.}local{,.*}",
    "local_settings.py",
    "*.override.*",
    "{,.}{config,settings,secrets,database,credentials}{,.*}.{json,yml,yaml,toml,php}",
    "appsettings.*.json",
    "*.{ini,cfg,conf,properties,tfvars,pem,key,crt}",
  ],
  { dot: true },
);
/** These lie in a folder that is ignored as a whole. */
const IN_IGNORED_FOLDERS = [".bundle/config"];

/** The small ignored files of a checkout that hold its local settings, such as `.env`. */
export async function localFilesIn(source: string): Promise<string[]> {
  const list = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
  const ignored = fieldsOf(await hostGit(source)(...list));
  return [
    ...ignored.filter((path) => !path.endsWith("/") && isLocalSettings(basename(path))),
    ...IN_IGNORED_FOLDERS.filter((path) => ignored.some((each) => path.startsWith(each))),
  ].filter((path) => {
    const found = existsSync(join(source, path)) ? statSync(join(source, path)) : undefined;
    return found?.isFile() && found.size <= MAX_BYTES;
  });
}

/** Leaves out each file that the guard hides from the model, where it would not hide the copy. */
export async function withoutHidden(offers: Offers, from: string, to: string, paths: string[]): Promise<string[]> {
  const isHidden = await offers.guard?.hidden();
  return paths.filter((path) => !isHidden?.(join(from, path)) || isHidden(join(to, path)));
}

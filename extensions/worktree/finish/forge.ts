import { run } from "./run.ts";

/** A repository on a server, as its remote's URL names it. It holds no login. */
export interface Forge {
  /** Of its web pages, such as `https://github.com`. */
  origin: string;
  host: string;
  /** Such as `owner/name`. */
  path: string;
}

/** The two ends of a pull request. They are different repositories for one from a fork. */
export interface Ends {
  base: Forge;
  baseBranch: string;
  head: Forge;
  headBranch: string;
}

/** Browsers and servers take about 8,000 characters, and a terminal shows them all. */
const MAX_ADDRESS = 2000;

/** Nothing for a folder, or for a transport that is neither HTTP nor ssh. */
export async function forgeOf(url: string, cwd: string): Promise<Forge | undefined> {
  const parsed = URL.parse(url.includes("://") ? url : url.replace(/^([^/:]{2,}):\/?(?!:)/, "ssh://$1/"));
  if (!parsed || !/^(?:https?|ssh|git|git\+ssh):$/.test(parsed.protocol)) return undefined;
  const path = parsed.pathname.replace(/^\/+|(?:\.git)?\/*$/g, "");
  if (parsed.protocol.startsWith("http")) return { origin: parsed.origin, host: parsed.hostname, path };
  const host = (await behindAlias(parsed.hostname, cwd))
    .toLowerCase()
    .replace(/^(?:alt)?ssh\.(?=git(?:hub|lab)\.com$)/, "");
  return { origin: `https://${host}`, host, path };
}

/** People with two accounts have a name such as `github-work` in ssh's config. */
async function behindAlias(host: string, cwd: string): Promise<string> {
  const result = await run("ssh", ["-G", "--", host], cwd).catch(() => undefined);
  return /^hostname (\S+)$/m.exec(result?.stdout ?? "")?.[1] ?? host;
}

export function ownerOf({ path }: Forge): string {
  return path.replace(/\/.*/, "");
}

/** The branch as GitHub names it: with its owner, if it is in a fork. */
export function headLabel({ base, head, headBranch }: Ends): string {
  return base.path.toLowerCase() === head.path.toLowerCase() ? headBranch : `${ownerOf(head)}:${headBranch}`;
}

/** The page on which to open the pull request by hand, filled in as far as it fits. */
export function addressOf(ends: Ends, title: string, body: string): string | undefined {
  const { base, baseBranch, head, headBranch } = ends;
  const fitting = (page: string, fields: Record<string, string>, last: Record<string, string>): string => {
    const whole = `${page}?${new URLSearchParams({ ...fields, ...last })}`;
    return whole.length <= MAX_ADDRESS ? whole : `${page}?${new URLSearchParams(fields)}`;
  };
  if (/\bgithub\b|\.ghe\.com$/.test(base.host)) {
    const range = [baseBranch, headLabel(ends)].map((name) =>
      encodeURIComponent(name).replace(/%2F|%3A/g, decodeURIComponent),
    );
    return fitting(`${base.origin}/${base.path}/compare/${range.join("...")}`, { expand: "1", title }, { body });
  }
  if (!/\bgitlab\b/.test(head.host)) return undefined;
  const fields = {
    "merge_request[source_branch]": headBranch,
    "merge_request[target_branch]": baseBranch,
    "merge_request[title]": title,
  };
  return fitting(`${head.origin}/${head.path}/-/merge_requests/new`, fields, { "merge_request[description]": body });
}

/** The first web address in what a program printed, without a login. */
export function addressIn(text: string): string | undefined {
  const url = URL.parse(/https?:\/\/[!-~]+/.exec(text)?.[0] ?? "");
  return url ? url.origin + url.pathname + url.search : undefined;
}

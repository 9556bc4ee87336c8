import * as z from "zod";
import type { Description } from "./description.ts";
import { addressIn, type Ends, headLabel, ownerOf } from "./forge.ts";
import { complaintOf, type Result, type RunOptions, run } from "./run.ts";
import { withTempFolder } from "./work.ts";

const listed = z.array(
  z.object({
    url: z.string(),
    baseRefName: z.string(),
    headRepositoryOwner: z.object({ login: z.string() }).nullish(),
  }),
);

/** Why `gh` cannot open a pull request on that host. It is asked for no host but those that it is set up for. */
export async function whyNoGh({ base: { host } }: Ends, signal: AbortSignal): Promise<string | undefined> {
  try {
    const { ok } = await gh(["auth", "status", "--hostname", host], { signal });
    return ok ? undefined : `gh is not logged in to ${host}`;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return "gh is not installed";
    throw error;
  }
}

/** The branch's open pull request. Someone else's fork may have a branch of the same name. */
export async function findPullRequest(
  ends: Ends,
  signal: AbortSignal,
): Promise<{ url: string; base: string } | undefined> {
  const options = [`--head=${ends.headBranch}`, "--state=open", "--json=url,baseRefName,headRepositoryOwner"];
  const result = await gh(["pr", "list", repoOf(ends), ...options], { signal });
  if (!result.ok) throw new Error(`gh could not list the pull requests: ${complaintOf(result)}`);
  const owner = ownerOf(ends.head).toLowerCase();
  const found = listed
    .parse(JSON.parse(result.stdout))
    .find(({ headRepositoryOwner }) => headRepositoryOwner?.login.toLowerCase() === owner);
  const url = found && addressIn(found.url);
  return found && url ? { url, base: found.baseRefName } : undefined;
}

/** Returns its address. */
export async function createPullRequest(
  ends: Ends,
  { title, body }: Description,
  isDraft: boolean,
  signal: AbortSignal,
): Promise<string> {
  const options = [`--base=${ends.baseBranch}`, `--head=${headLabel(ends)}`, `--title=${title}`, "--body-file=-"];
  const result = await gh(["pr", "create", repoOf(ends), ...options, ...(isDraft ? ["--draft"] : [])], {
    input: body,
    signal,
  });
  const url = result.ok && addressIn(result.stdout);
  if (!url) throw new Error(complaintOf(result));
  return url;
}

function repoOf({ base }: Ends): string {
  return `--repo=${base.host}/${base.path}`;
}

/** In an empty folder: in a checkout, gh runs `git status`, and with it whatever filters that has. */
function gh(args: string[], options: RunOptions): Promise<Result> {
  return withTempFolder((folder) => run("gh", args, folder, options));
}

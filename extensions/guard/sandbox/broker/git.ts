import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { leadsTo } from "../../../../lib/fs/path.ts";
import { gitCall } from "../../../../lib/shell/git-call.ts";
import { literalWord } from "../../../../lib/shell/script.ts";
import { type Answer, type BrokerContext, type Call, CONFINED } from "./call.ts";
import { setConfig } from "./git-config.ts";
import { CLEANING_SUBCOMMANDS, REMOTE_SUBCOMMANDS, type Shims } from "./shims.ts";

/** Git always runs in the sandbox. This makes ready what one of its subcommands needs there. */
export async function prepareGit(call: Call, context: BrokerContext, shims: Shims): Promise<Answer> {
  const parsed = gitCall(call.args.map(literalWord), ["."], call.cwd);
  const { subcommand, operands } = parsed;
  if (subcommand === "config") return setConfig(call, parsed, context);
  const removesFolders = subcommand !== "stash" || parsed.has("-u", "-a", "--include-untracked", "--all");
  if (CLEANING_SUBCOMMANDS.includes(subcommand) && removesFolders) await context.supervisor.removePlaceholders();
  if (!REMOTE_SUBCOMMANDS.includes(subcommand)) return CONFINED;

  await installLfsHooks(subcommand, context);
  const execPath = (await context.git("--exec-path"))?.trim();
  if (!execPath) return CONFINED;
  shims.addTransports(execPath);
  const isPersons = leadsTo(call.real)[0] === leadsTo(context.find("git") ?? "/")[0] && !call.env.GIT_EXEC_PATH;
  return {
    kind: "confined",
    env: {
      BELAY_GIT: subcommand === "push" || operands[0] === "push" ? "push" : "fetch",
      ...(isPersons && { GIT_EXEC_PATH: shims.forGit }),
    },
  };
}

/** Git LFS installs its hooks by itself, and is silent if it cannot. A push would then leave the large files behind. */
async function installLfsHooks(subcommand: string, { policy, approved, git, find }: BrokerContext): Promise<void> {
  const { workspace, git: repository } = policy.places;
  const isUsed = repository && (subcommand === "lfs" || existsSync(join(repository.common, "lfs")));
  const folder = isUsed && find("git-lfs") && (await git("rev-parse", "--git-path", "hooks"))?.trim();
  if (!folder || existsSync(resolve(workspace, folder, "pre-push"))) return;
  const end = approved.begin([resolve(workspace, folder)]);
  await git("lfs", "update").finally(end);
}

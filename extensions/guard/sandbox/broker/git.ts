import { join } from "node:path";
import { leadsTo } from "../../../../lib/fs/path.ts";
import { gitCall } from "../../../../lib/shell/git-call.ts";
import { quote } from "../../../../lib/shell/quote.ts";
import { literalWord } from "../../../../lib/shell/script.ts";
import { type Answer, type BrokerContext, type Call, CONFINED } from "./call.ts";
import { setConfig } from "./git-config.ts";
import { CLEANING_SUBCOMMANDS, REMOTE_SUBCOMMANDS, type Shims, SSH } from "./shims.ts";

/** Git always runs in the sandbox. This makes ready what one of its subcommands needs there. */
export async function prepareGit(call: Call, context: BrokerContext, shims: Shims): Promise<Answer> {
  const parsed = gitCall(call.args.map(literalWord), ["."], call.cwd);
  const { subcommand, operands } = parsed;
  if (subcommand === "config") return setConfig(call, parsed, context);
  const removesFolders = subcommand !== "stash" || parsed.has("-u", "-a", "--include-untracked", "--all");
  if (CLEANING_SUBCOMMANDS.includes(subcommand) && removesFolders) await context.supervisor.removePlaceholders();
  if (!REMOTE_SUBCOMMANDS.includes(subcommand)) return CONFINED;

  const execPath = (await context.git("--exec-path"))?.trim();
  if (!execPath) return CONFINED;
  shims.addTransports(execPath);
  const isPersons = leadsTo(call.real)[0] === leadsTo(context.find("git") ?? "/")[0] && !call.env.GIT_EXEC_PATH;
  const hasOwnSsh = ["GIT_SSH_COMMAND", "GIT_SSH"].some((name) => call.env[name] !== process.env[name]);
  return {
    kind: "confined",
    env: {
      BELAY_GIT: subcommand === "push" || operands[0] === "push" ? "push" : "fetch",
      ...(isPersons && { GIT_EXEC_PATH: shims.forGit }),
      ...(!hasOwnSsh && { GIT_SSH_COMMAND: quote(join(shims.forGit, SSH)), GIT_SSH_VARIANT: "ssh" }),
    },
  };
}

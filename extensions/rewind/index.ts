import { defineExtension } from "../../lib/hub/define.ts";
import type { Action } from "../../lib/policy/action.ts";
import type { Allow, Policy } from "../../lib/policy/rule.ts";
import { workspaceOf } from "../../lib/project/workspace.ts";
import { lazy } from "../../lib/runtime/lazy.ts";
import { processState } from "../../lib/runtime/process-state.ts";
import { currentReply, unfinishedRewind } from "./entries.ts";
import type { Rewinds } from "./rewinds.ts";

const loadReadOnly = lazy(() => import("../../lib/shell/read-only.ts"));
/** What the person chose before a fork, for the session that it makes. */
const afterFork = processState<(rewinds: Rewinds) => Promise<void>>("rewindAfterFork");

/** A subagent takes its own checkpoints, so starting one does not count. */
async function canWrite(action: Action, { placement }: Allow): Promise<boolean> {
  if (action.kind !== "run") return action.kind === "write" || (action.kind === "foreign" && !action.readOnlyHint);
  if (placement?.in === "throwaway" || placement?.in === "read-only") return false;
  return !(await loadReadOnly()).checkReadOnly(action.script, "readers").ok;
}

export default defineExtension({
  name: "rewind",
  about: "Checkpoints the workspace, so that any turn's changes can be taken back.",
  settings: () => import("./settings.ts"),

  async start(extension, { reason }) {
    const { pi, session, gate, offers, registry, notices } = extension;
    const root = (): string => workspaceOf(session.ctx.cwd).top;
    // A subagent's own worktree holds nothing of the person's.
    if (session.subagent && session.subagent.checkpoint?.root !== root()) return;

    const checkpoints = lazy(async () => new (await import("./checkpoints.ts")).Checkpoints(extension));
    const rewinds = lazy(async () => new (await import("./rewinds.ts")).Rewinds(extension, await checkpoints()));
    const policy = Promise.resolve<Policy>({
      rule: () => undefined,
      admitted: async (action, verdict) => {
        if (await canWrite(action, verdict)) await (await checkpoints()).beforeCall(action);
      },
    });
    gate.addPolicy(() => policy);
    registry.subagentContext.push(() => ({ checkpoint: { root: root(), key: currentReply(session) } }));
    offers.rewind = {
      uncovered: async (paths) => (await checkpoints()).uncovered(paths),
      hasStash: async (id) => (await checkpoints()).recorder().stashes.has(id),
      turns: async () => (await import("./turns.ts")).changedTurns(session, (await checkpoints()).recorder()),
      read: async (files) => (await import("./turns.ts")).readFiles((await checkpoints()).recorder(), files),
      asPerson: async (work) => (await checkpoints()).asPerson(work),
    };

    const command = extension.command("rewind", {
      description: "Take back the agent's changes to files, the conversation, or both",
      usage: {
        "": "pick a turn to go back to",
        "files [n]": "take back the files of the last n turns that changed any",
        redo: "undo the last rewind",
      },
      run: async (argument, ctx): Promise<void> =>
        (await import("./command.ts")).runCommand(command.name, argument, ctx, await rewinds()),
    });

    const navigation = () => import("./navigation.ts");
    pi.on("session_tree", (event) =>
      notices.attempt(async () => (await navigation()).afterTree(event, await rewinds())),
    );
    pi.on("session_before_fork", async (event) => {
      afterFork.value = undefined;
      await notices.attempt(async () => {
        afterFork.value = await (await navigation()).beforeFork(event, await rewinds());
      });
    });

    const chosen = afterFork.take();
    if (chosen && reason === "fork") await chosen(await rewinds());
    const unfinished = unfinishedRewind(session.ctx.sessionManager.getBranch());
    if (unfinished) await notices.attempt(async () => (await rewinds()).resume(unfinished));
  },
});

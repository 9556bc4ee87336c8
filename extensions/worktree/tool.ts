import type { AgentToolResult } from "@earendil-works/pi-coding-agent";
import { MOVED } from "../../lib/conversation/stay.ts";
import { endTurnDespiteOthers, replyWith } from "../../lib/pi/end-turn.ts";
import { messageOf } from "../../lib/text/format.ts";
import { type Destination, mainDestination, moveTo, worktreeDestination } from "./move.ts";
import { describe, overviewOf } from "./overview.ts";
import type { Position } from "./position.ts";

export interface WorktreeArguments {
  action: "enter" | "exit" | "list";
  name?: string;
}

export async function runTool(
  id: string,
  { action, name }: WorktreeArguments,
  signal: AbortSignal | undefined,
  position: Position,
): Promise<AgentToolResult<undefined>> {
  const { pi, session } = position.extension;
  const answer = (text: string, terminate = false): AgentToolResult<undefined> => ({
    content: [{ type: "text", text }],
    details: undefined,
    terminate,
  });
  if (action === "list") return answer(describe(await overviewOf(position, "model")));
  if (session.subagent) throw new Error("Refused: a subagent works where it was started. Say what you need.");

  const destination =
    action === "exit"
      ? await mainDestination(position, false)
      : await worktreeDestination(position, { name: name?.trim() || undefined }, "model", signal);
  if (!destination) return answer("This conversation is in that worktree already.");
  signal?.throwIfAborted();
  if (replyWith(id, session.ctx).length !== 1) endTurnDespiteOthers(pi);
  moveAfterTurn(position, destination);
  return answer(`Moving to ${destination.cwd}. You go on from there.`, true);
}

/** Only a command can switch sessions, and only between runs. */
function moveAfterTurn(position: Position, destination: Destination): void {
  const { pi } = position.extension;
  position.isMoveDue = true;
  const stop = pi.on("agent_settled", () => {
    stop();
    position.command.withContext(async (ctx) => {
      position.isMoveDue = false;
      try {
        await moveTo(position, ctx, destination, true);
      } catch (error) {
        const content = `The move to ${destination.cwd} failed: ${messageOf(error)}`;
        pi.sendMessage({ customType: MOVED, content, display: true });
      }
    });
  });
}

import { existsSync } from "node:fs";
import {
  type ExtensionCommandContext,
  parseArgs,
  SessionManager,
  type SessionStartEvent,
} from "@earendil-works/pi-coding-agent";
import { movedTo, resumedBy } from "../../lib/conversation/identity.ts";
import { swallowedWord } from "../../lib/pi/flag.ts";
import { copySession } from "../../lib/pi/session-copy.ts";
import { messageOf } from "../../lib/text/format.ts";
import { FLAG, type Position } from "./position.ts";
import { enter } from "./travel.ts";
import { settleTrust } from "./trust.ts";

const MAX_MOVES = 1000;

/** Goes where a resumed conversation went on, or else where the flag says. False if no prompt is to run here. */
export async function arrive(position: Position, event: SessionStartEvent): Promise<boolean> {
  const { extension } = position;
  const { notices } = extension;
  try {
    if (await follow(position, event)) return false;
    if (event.reason !== "startup" || !extension.pi.getFlag(FLAG)) return true;
    const { name, prompt } = flagOf(position);
    const about = prompt ?? parseArgs(process.argv.slice(2)).messages[0];
    if (name || !position.worktree) await inCommand(position, (ctx) => enter(position, ctx, { name, about }));
    // Pi took it for the flag's value.
    if (prompt) await extension.prompt(prompt);
    return true;
  } catch (error) {
    notices.notify(messageOf(error), "error");
    if (event.reason === "startup") dropPrompts(position);
    return false;
  }
}

/** One word after the flag is a name, and several are a prompt. So is print mode's only argument. */
function flagOf({ extension }: Position): { name?: string; prompt?: string } {
  const { unknownFlags, messages } = parseArgs(process.argv.slice(2));
  const word = swallowedWord(FLAG);
  const value = unknownFlags.get(FLAG);
  if (!word) return typeof value === "string" && value !== "" ? { name: value } : {};
  const isOnlyPrompt = !extension.session.ctx.hasUI && messages.length === 0 && !swallowedWord("belay-plan");
  return /\s/.test(word) || isOnlyPrompt ? { prompt: word } : { name: word };
}

/** Returns whether this session was replaced. */
async function follow(position: Position, event: SessionStartEvent): Promise<boolean> {
  const { session, notices } = position.extension;
  let last: SessionManager | undefined;
  let next = movedTo(session.ctx.sessionManager);
  for (let moves = 0; next && existsSync(next) && moves < MAX_MOVES; moves++) {
    last = SessionManager.open(next);
    next = movedTo(last);
  }
  if (next)
    notices.notify(`This conversation went on in ${next}, which is gone. These are its turns until then.`, "warning");
  if (!last) return false;

  const dir = last.getCwd();
  // The worktree has been removed, but its turns have not.
  const copy = existsSync(dir) ? undefined : copySession(last, session.ctx.cwd);
  const file = copy?.file ?? last.getSessionFile() ?? "";
  if (!copy) await settleTrust(position, dir, "person");
  resumedBy.value = event;
  try {
    const { cancelled } = await inCommand(position, (ctx) =>
      ctx.switchSession(file, {
        withSession: async (next) => {
          if (!copy) return;
          next.ui.notify(`${dir} is gone, so this conversation goes on here, with all its turns.`, "warning");
          const content = `The worktree ${dir} is gone. You now work in ${next.cwd}.`;
          await next.sendMessage({ customType: "belay-worktree", content, display: false });
        },
      }),
    );
    if (cancelled) {
      copy?.discard();
      throw new Error(`This conversation went on in ${dir}, but another extension stopped the way there.`);
    }
    copy?.keep();
    return true;
  } finally {
    resumedBy.value = undefined;
  }
}

function inCommand<Result>(
  { command }: Position,
  work: (ctx: ExtensionCommandContext) => Promise<Result>,
): Promise<Result> {
  return new Promise((resolve, reject) => command.withContext((ctx) => work(ctx).then(resolve, reject)));
}

/** What was meant for a worktree must not run in the main checkout. */
function dropPrompts(position: Position): void {
  const { extension } = position;
  const { session } = extension;
  const { messages, fileArgs } = parseArgs(process.argv.slice(2));
  const { hasUI, ui } = session.ctx;
  if (hasUI) ui.setEditorText([flagOf(position).prompt ?? [], messages].flat().join("\n"));
  else process.exitCode = 1;
  let left = hasUI ? Math.max(messages.length, Math.sign(fileArgs.length)) : Number.POSITIVE_INFINITY;
  extension.pi.on("input", () => (left-- > 0 ? { action: "handled" } : undefined));
}

import { parseArgs, type SessionStartEvent } from "@earendil-works/pi-coding-agent";
import type { Needs } from "../../lib/hub/extension.ts";
import { swallowedWord } from "../../lib/pi/flag.ts";
import { messageOf } from "../../lib/text/format.ts";
import { enter } from "./move.ts";
import { FLAG, type Position } from "./position.ts";
import { followToDir, followToFile } from "./resume.ts";

/** Goes where a resumed conversation last worked, and then where the flag says. False if no prompt is to run here. */
export async function goToStart(position: Position, event: SessionStartEvent): Promise<boolean> {
  const { extension } = position;
  const { pi, session, notices } = extension;
  try {
    if (await followToFile(position, event)) return false;
    await followToDir(position);
    position.isMoveDue = false;
    if (event.reason !== "startup" || !pi.getFlag(FLAG)) return true;
    const { name, prompt } = flagOf(session.ctx.hasUI);
    const about = prompt ?? parseArgs(process.argv.slice(2)).messages[0];
    if (name || !position.worktree) await position.inCommand((ctx) => enter(position, ctx, { name, about }));
    // Pi took it for the flag's value.
    if (prompt) await extension.prompt(prompt);
    return true;
  } catch (error) {
    position.isMoveDue = false;
    notices.notify(messageOf(error), "error");
    if (event.reason === "startup") dropPrompts(extension);
    return false;
  }
}

/** One word after the flag is a name, and several are a prompt. So is print mode's only argument. */
function flagOf(hasUI: boolean): { name?: string; prompt?: string } {
  const { unknownFlags, messages } = parseArgs(process.argv.slice(2));
  const word = swallowedWord(FLAG);
  const value = unknownFlags.get(FLAG);
  if (!word) return typeof value === "string" && value !== "" ? { name: value } : {};
  const isOnlyPrompt = !hasUI && messages.length === 0 && !swallowedWord("belay-plan");
  return /\s/.test(word) || isOnlyPrompt ? { prompt: word } : { name: word };
}

/** What was meant for a worktree must not run in the main checkout. */
function dropPrompts({ pi, session }: Needs<"pi" | "session">): void {
  const { messages, fileArgs } = parseArgs(process.argv.slice(2));
  const { hasUI, ui } = session.ctx;
  if (hasUI) ui.setEditorText([flagOf(hasUI).prompt ?? [], messages].flat().join("\n"));
  else process.exitCode = 1;
  let left = hasUI ? Math.max(messages.length, Math.sign(fileArgs.length)) : Number.POSITIVE_INFINITY;
  pi.on("input", () => (left-- > 0 ? { action: "handled" } : undefined));
}

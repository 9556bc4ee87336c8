import type { ExtensionAPI, ExtensionContext, ToolExecutionEndEvent } from "@earendil-works/pi-coding-agent";
import { textOf } from "../conversation/entries.ts";

/** How Pi words a call that it could not make: an unknown tool, bad arguments, or a reply that was cut off. */
const MALFORMED = /^(?:Tool .* not found$|Validation failed for tool |Tool call ".*" was not executed)/;
const SHELLS = ["bash", "powershell"];

/** What is known of a call as it ends. */
export interface CallEnd {
  /** Whether the tool was started. */
  ran: boolean;
  /** Absent on success. For a command it is the status line, without the output. */
  error?: string;
  exitCode?: number;
  isAborted?: boolean;
  /** Whether it named no tool, or arguments that do not fit. */
  isMalformed?: boolean;
}

/** Pi tells its own errors from an extension's block, and gives an exit code, only in the result's text. */
export function callEndOf(event: ToolExecutionEndEvent, pi: ExtensionAPI, ctx: ExtensionContext): CallEnd {
  const { toolName, result, isError, durationMs, parentToolCallId } = event;
  const isShell = SHELLS.includes(toolName);
  if (!isError) return { ran: true, exitCode: isShell ? 0 : undefined };
  const text = textOf(result?.content);
  const isAborted = ctx.signal?.aborted;
  if (durationMs === undefined) {
    // An extension can reword the error for a tool that the model does not have.
    const isMalformed = MALFORMED.test(text) || (!parentToolCallId && !pi.getActiveTools().includes(toolName));
    return { ran: false, error: text, isAborted, isMalformed };
  }
  const last = text.slice(text.lastIndexOf("\n") + 1);
  const status = isShell && last.startsWith("Command ") ? last : undefined;
  const code = status?.match(/^Command exited with code (\d+)$/)?.[1];
  return { ran: true, error: status ?? text, isAborted, exitCode: code ? Number(code) : undefined };
}

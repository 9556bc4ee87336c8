import { StringDecoder } from "node:string_decoder";
import type { CommandResult, ConfinedCommand } from "../hub/offers.ts";
import { messageOf } from "../text/format.ts";

const KEPT_CHARS = 64 * 1024;

/** Waits for a command that is run in the manner of Pi's `BashOperations`, and keeps the end of its output. */
export async function collectOutput(
  { onOutput }: Pick<ConfinedCommand, "onOutput">,
  exec: (onData: (data: Buffer) => void) => Promise<{ exitCode: number | null }>,
): Promise<CommandResult> {
  const decoder = new StringDecoder();
  let output = "";
  try {
    const { exitCode } = await exec((data) => {
      const text = decoder.write(data);
      output = (output + text).slice(-KEPT_CHARS);
      onOutput?.(text);
    });
    return { exitCode: exitCode ?? 1, output };
  } catch (error) {
    if (messageOf(error).startsWith("timeout:")) return { exitCode: undefined, output };
    throw error;
  }
}

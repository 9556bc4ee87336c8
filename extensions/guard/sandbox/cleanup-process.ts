// Runs once, after a Pi was killed with its sandbox up. It does what that Pi would have done at its end.
import { appendFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { identityOf, signal } from "../../../lib/runtime/process.ts";
import { ApprovedChanges } from "./changes/approved.ts";
import { heldFolder, hold, removeIfEmpty, untoldFile } from "./changes/hold.ts";
import { vetAll } from "./changes/vet.ts";
import type { Leftovers } from "./cleanup.ts";
import { removeTrees } from "./remove.ts";

const MAX_WAIT_MS = 10_000;

function parse(line: string): Leftovers | [] {
  try {
    return JSON.parse(line);
  } catch {
    return [];
  }
}

const last = (await text(process.stdin)).split("\n").flatMap(parse).at(-1);
if (last) {
  const { agentDir, git, pid, groups = [], watched, placeholders, folders } = last;
  for (const group of groups) signal(-group, "SIGKILL");
  const deadline = Date.now() + MAX_WAIT_MS;
  while (pid && identityOf(pid) && Date.now() < deadline) await setTimeout(10);
  const suspects = vetAll(watched, { approved: new ApprovedChanges(agentDir), git });
  for (const suspect of new Map(suspects.map((each) => [each.path, each])).values()) {
    const { path, kept } = hold(suspect, heldFolder(agentDir));
    if (kept) appendFileSync(untoldFile(agentDir), `${path} is now at ${kept}\n`, { mode: 0o600 });
  }
  for (const path of placeholders) removeIfEmpty(path);
  await removeTrees(folders);
}

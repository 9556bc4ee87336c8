// The one file that touches sandbox-runtime. It is a process of its own because the library keeps its state in
// modules, takes over signals, and guards whatever folder it runs in by dropping placeholder files there.
import { rmSync } from "node:fs";
import { type SandboxAskCallback, SandboxManager } from "@anthropic-ai/sandbox-runtime";
import { restoreConfig, snapshotConfig } from "./git-config.ts";
import type { CommandReport, Requests } from "./protocol.ts";
import { quarantineCreated, snapshotPath } from "./quarantine.ts";

type Handlers = { [Name in keyof Requests]: (given: Requests[Name]["given"]) => Promise<Requests[Name]["answer"]> };

const [folder = ""] = process.argv.slice(2);
/** For each command, what undoes its changes to protected places. */
const running = new Map<string, () => Omit<CommandReport, "refusals">>();
const questions = new Map<string, (refusal: string | undefined) => void>();

function literal(paths: string[]): { path: string; literal: true }[] {
  return paths.map((path) => ({ path, literal: true }));
}

const mayReach: SandboxAskCallback = ({ host, port }) => {
  const question = crypto.randomUUID();
  process.send?.({ question, host, port });
  return new Promise((resolve) =>
    questions.set(question, (reason) => resolve(reason ? { allow: false, reason } : true)),
  );
};

const handlers: Handlers = {
  async start({ bwrapPath, socatPath }) {
    const config = {
      network: { allowedDomains: [], deniedDomains: [] },
      filesystem: { denyRead: [], allowWrite: [], denyWrite: [] },
      // The library would search this empty folder for files to protect, before every command.
      ripgrep: { command: "true" },
      bwrapPath,
      socatPath,
    };
    await SandboxManager.initialize(config, mayReach);
    return SandboxManager.checkDependencies().warnings;
  },

  async wrap({ id, command, shell, profile }) {
    const filesystem = {
      allowWrite: literal(profile.writable),
      denyWrite: literal(profile.locked),
      denyRead: literal(profile.hidden),
      allowRead: literal(profile.shown),
    };
    return SandboxManager.wrapWithSandbox(command, shell, { filesystem }, undefined, { commandId: id });
  },

  async watch({ id, paths, config, quarantineDir }) {
    const noted = paths.map(snapshotPath);
    const before = config && snapshotConfig(config);
    running.set(id, () => ({
      restored: before ? restoreConfig(before, quarantineDir) : [],
      quarantined: quarantineCreated(noted, quarantineDir),
    }));
  },

  async done({ id }) {
    const undo = running.get(id);
    running.delete(id);
    SandboxManager.cleanupAfterCommand();
    const refusals = SandboxManager.getSandboxViolationStore().getViolationsForCommand(id);
    return { quarantined: [], restored: [], ...undo?.(), refusals: refusals.map(({ line }) => line) };
  },

  async answer({ question, refusal }) {
    questions.get(question)?.(refusal);
    questions.delete(question);
  },
};

process.on("message", async (message: { ticket: string; name: keyof Requests; given: never }) => {
  const reply = await handlers[message.name](message.given).then(
    (answer) => ({ answer }),
    (error) => ({ error: String(error?.message ?? error) }),
  );
  if (process.connected) process.send?.({ ticket: message.ticket, ...reply });
});

// The channel closes however Pi ends, and the commands die with Pi.
process.on("disconnect", async () => {
  try {
    for (const undo of running.values()) undo();
    await SandboxManager.reset();
    rmSync(folder, { recursive: true, force: true });
  } finally {
    process.exit();
  }
});

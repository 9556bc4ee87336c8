import { setTimeout as sleep } from "node:timers/promises";
import { version } from "../../lib/build/pack.ts";
import { actorOf } from "../../lib/conversation/actor.ts";
import { costOf } from "../../lib/conversation/cost.ts";
import { branchIn } from "../../lib/git/refs.ts";
import type { Needs } from "../../lib/hub/extension.ts";
import { messageOf, sanitizeLine } from "../../lib/text/format.ts";
import type { Overview } from "./view.ts";

const SANDBOX_MS = 50;

export type OverviewServices = Needs<"session" | "registry" | "offers" | "remote" | "config">;

/** This Pi session as the home page shows it. `dialogs` are the questions that are open in the terminal. */
export async function overviewOf(services: OverviewServices, dialogs: string[]): Promise<Overview> {
  const { session, registry, offers, remote, config } = services;
  const { ctx } = session;
  const chat = remote.current;
  const settings = await config.settings();
  // The sandbox takes a second to start, which the page does not wait for.
  const sandbox = await Promise.race([offers.sandbox?.check(), sleep(SANDBOX_MS, { says: "starting" })]);
  const confinement = { works: "sandboxed", starting: "checking the sandbox…" }[sandbox?.says ?? ""] ?? "no sandbox";
  const [worktree, branch, card] = [offers.worktree?.current(), branchIn(ctx.cwd), offers.board?.card()];
  const used = ctx.getContextUsage()?.percent;
  const cost = ctx.sessionManager.getEntries().reduce((sum, entry) => sum + costOf(entry), 0);
  const waitingIn = async (page: "plan" | "board"): Promise<Overview["waiting"]> => {
    const lines = await offers[page]?.waiting().catch((error) => [messageOf(error)]);
    return (lines ?? []).map((text) => ({ text: sanitizeLine(text), page }));
  };
  return {
    command: registry.commands.get("belay")?.name ?? "/belay",
    version: version(),
    name: actorOf(session).name,
    busy: !ctx.isIdle(),
    facts: {
      Mode: `${offers.plan?.isOn() ? "Planning, read-only" : "Normal"}${card ? `, on card ${card.id}` : ""}${chat ? `, from ${chat.name}` : ""}`,
      Guard: sandbox ? `${settings["guard.level"]}, ${confinement}` : "off",
      Model: `${ctx.model?.id ?? "none"}${typeof used === "number" ? `, ${Math.round(used)}% of its context` : ""}`,
      Cost: `$${cost.toFixed(2)}`,
      Root: `${ctx.cwd}${worktree ? ", a worktree" : ""}${branch ? ` on ${branch}` : ""}`,
    },
    waiting: [
      ...dialogs.map((title) => ({ text: `In the terminal: ${sanitizeLine(title, 200)}` })),
      ...(offers.chat?.waiting() ?? []).map((text) => ({ text })),
      ...(await waitingIn("plan")),
      ...(await waitingIn("board")),
    ],
    commands: [...registry.commands].map(([key, { name, description, usage, page }]) => ({
      key,
      name,
      description,
      usage,
      page: page?.title,
    })),
    off: registry.extensions.flatMap(({ name, about }) => (registry.running.has(name) ? [] : { name, about })),
  };
}

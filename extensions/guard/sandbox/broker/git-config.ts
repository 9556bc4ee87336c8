import { existsSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { isUnder, realLocation } from "../../../../lib/fs/path.ts";
import { findCheckout } from "../../../../lib/git/checkout.ts";
import type { GitCall } from "../../../../lib/shell/git-call.ts";
import { visible } from "../../detail.ts";
import { concern } from "../../rules/finding.ts";
import { decide } from "../requests.ts";
import { type Answer, type BrokerContext, type Call, CONFINED } from "./call.ts";
import { commandLine } from "./login.ts";

/** Sets one value in the locked config for a script, such as Husky's `prepare`, after a yes to that value. */
export async function setConfig({ run }: Call, { args, dirs }: GitCall, context: BrokerContext): Promise<Answer> {
  const { supervisor, approved, policy, git } = context;
  const [key = "", value, ...more] = args.filter((arg, at) => arg !== "--local" && !(at === 0 && arg === "set"));
  const checkout = dirs?.[0] === undefined ? undefined : findCheckout(context.locate(dirs[0]));
  if (!checkout?.git || !/^\w[^\n]*\.\w[\w-]*$/.test(key) || value === undefined || more.length > 0) return CONFINED;
  const config = join(checkout.git.common, "config");
  const isApproved = run.command.unlocked.includes(config);
  if (!run.profile.writable.some((dir) => isUnder(dir, config)) || isApproved) return CONFINED;
  // In a repository that is new or disposable, whatever is set is checked afterwards.
  if (checkout.top !== policy.places.workspace && !run.profile.locked.includes(config)) return CONFINED;

  const hooks = key.toLowerCase() === "core.hookspath" ? realLocation(resolve(checkout.top, value)) : undefined;
  const isChange = (await git("config", "--file", config, "--get-all", key)) !== `${value}\n`;
  if (isChange) {
    const entry = commandLine(["git", "config", key, value]);
    const why = hooks
      ? `installs git hooks from ${value}, which run outside the sandbox when you commit`
      : `sets ${key} in git's config`;
    const refusal = await decide(context.requests, run, {
      key: entry,
      what: `\`${entry}\``,
      record: { tool: "config", command: entry },
      detail: `${visible(entry)}\n\nIt is run by:`,
      check: ({ allowed, places }) =>
        allowed.commands.includes(entry) || places.allowed.covering(config).some(({ base }) => base === config)
          ? []
          : [concern(why, "commands", entry)],
    });
    if (refusal) return { kind: "refused", reason: refusal.reason };
    const end = approved.begin([config]);
    const written = await git("config", "--file", config, "--replace-all", "--", key, value).finally(end);
    if (written === undefined) return { kind: "refused", reason: `git could not write ${config}.` };
    await supervisor.checkNow();
  }
  if (hooks && hooks !== checkout.top && isUnder(checkout.top, hooks)) {
    // The installer writes its hooks next. Without a yes, they have to come out as they were.
    const around = policy.places.protectedAt(hooks)?.path ?? hooks;
    if (isChange) supervisor.approve(run, [existsSync(around) ? hooks : around]);
    if (basename(around) === ".husky" || around === hooks) await supervisor.open(run, [hooks]);
  }
  return { kind: "done" };
}

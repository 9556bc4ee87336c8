import { join } from "node:path";
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { closest } from "fastest-levenshtein";
import { z } from "zod";
import { extensionNames } from "../../lib/build/pack.ts";
import { editSetting } from "../../lib/config/edit.ts";
import { isDisabled, readSettingsFiles, type SettingsFile } from "../../lib/config/files.ts";
import { resolveSettings } from "../../lib/config/resolve.ts";
import { SETTINGS, type SettingName } from "../../lib/config/schema.ts";
import type { Setting } from "../../lib/config/setting.ts";
import type { Hub } from "../../lib/hub/hub.ts";
import { Problem } from "../../lib/input/problem.ts";
import { messageOf, sanitizeLine } from "../../lib/text/format.ts";
import { EXTENSIONS } from "./extensions.ts";
import { pick, type Row } from "./picker.ts";

const NAMES = Object.keys(SETTINGS).filter((name) => name !== "disabled") as SettingName[];
const RESET = "reset";
const SWITCH = new Map([
  ...["on", "yes", "true"].map((word) => [word, true] as const),
  ...["off", "no", "false"].map((word) => [word, false] as const),
]);
const BY_COMMAND = new Map(
  Object.entries({
    browse: "file-browse",
    diff: "worktree",
    agents: "subagent",
    sources: "web-access",
    sessions: "session-bus",
    connect: "mcp",
    belay: "control",
  }),
);
const WHOSE: Record<SettingsFile["scope"], string> = { user: "your belay.json", project: "the project's" };

export async function runSettings(
  argument: string,
  ctx: ExtensionCommandContext,
  hub: Hub,
  command: string,
): Promise<void> {
  const [, word, name, value] = /^(\S+)\s*(\S*)\s*(.*)$/s.exec(argument) ?? [];
  if (word !== "settings" && word !== "on" && word !== "off") {
    throw new Problem(400, `There is no ${command} ${sanitizeLine(argument, 40)}. See ${command} help.`);
  }
  if (hub.remote) throw new Problem(403, `Settings are changed at the computer, not from ${hub.remote.name}.`);
  if (word !== "settings") {
    const named = `${name} ${value}`
      .trim()
      .split(/[\s,]+/)
      .map((each) => known(each, Object.keys(EXTENSIONS), "extension"));
    return hub.notify(
      `${named.map((extension) => turn(hub, extension, word === "on")).join(" ")} /reload applies that.`,
    );
  }
  if (name === "disabled")
    throw new Problem(400, `Use ${command} on <extension> and ${command} off <extension> for that.`);
  if (name) {
    const setting = known(name, NAMES, "setting") as SettingName;
    if (value) save(hub, setting, value);
    return hub.notify(describe(hub, setting, !value));
  }
  if (!hub.ctx.hasUI)
    return hub.notify(
      rowsOf(hub)
        .map((row) => `${row.name}: ${row.state}`)
        .join("\n"),
    );
  return browse(ctx, hub);
}

/** Through the command's own context, whose dialogs stay at the desk if the owner's chat speaks meanwhile. */
async function browse(ctx: ExtensionCommandContext, hub: Hub): Promise<void> {
  const off = (): string => String(Object.keys(EXTENSIONS).filter((name) => isDisabled(filesOf(hub), name)));
  const before = off();
  for (let name: string | undefined; ; ) {
    name = await pick(ctx, "pi-belay's extensions and settings", rowsOf(hub), name);
    if (name === undefined) break;
    const picked = name;
    await hub.attempt(() => (picked in EXTENSIONS ? toggle(hub, picked) : change(ctx, hub, picked as SettingName)));
  }
  if (off() === before) return;
  if (
    ctx.isIdle() &&
    (await ctx.ui.confirm("Reload now?", "Extensions turn on and off at a reload, which closes open pages."))
  ) {
    return ctx.reload();
  }
  hub.notify("/reload turns the extensions on and off.");
}

function toggle(hub: Hub, extension: string): void {
  hub.notify(turn(hub, extension, isDisabled(filesOf(hub), extension)));
}

function turn(hub: Hub, extension: string, on: boolean): string {
  const byProject = filesOf(hub).find((file) => file.scope === "project" && isDisabled([file], extension));
  if (on && byProject) throw new Problem(409, `${byProject.path} turns ${extension} off. Change it there.`);
  editSetting(hub.agentDir, "disabled", [], (current) => [
    ...[current ?? []].flat().filter((name) => name !== extension),
    ...(on ? [] : [extension]),
  ]);
  const back = extension === "control" && !on ? ' To get it back, take it out of "disabled" in belay.json.' : "";
  return `Turned ${extension} ${on ? "on" : "off"}.${back}`;
}

async function change({ ui }: ExtensionCommandContext, hub: Hub, name: SettingName): Promise<void> {
  const { schema, example }: Setting = SETTINGS[name];
  const { enum: listed, type } = z.toJSONSchema(schema, { io: "input" });
  const choices = listed?.map(String) ?? (type === "boolean" ? ["true", "false"] : undefined);
  const title = describe(hub, name, true);
  if (choices) {
    const chosen = await ui.select(title, [...choices, RESET]);
    if (chosen) save(hub, name, chosen);
    return;
  }
  // Only the person's own value is offered, so that a project's entries are not saved as theirs.
  const own = resolveSettings(filesOf(hub).slice(0, 1), []).settings[name];
  let typed: string | undefined =
    own === undefined || isSecret(name) ? "" : typeof own === "string" ? own : JSON.stringify(own);
  for (let hint = `For example ${JSON.stringify(example)}, or ${RESET}`; ; ) {
    typed = (await ui.editor(`${title}\n${hint}`, typed))?.trim();
    if (!typed) return;
    try {
      return save(hub, name, typed);
    } catch (error) {
      hint = messageOf(error);
    }
  }
}

/** Takes JSON, or what a person would type: a bare word, or a list with commas. */
function save(hub: Hub, name: SettingName, typed: string): void {
  const { schema, example }: Setting = SETTINGS[name];
  const isReset = /^(?:reset|default|none|unset)$/i.test(typed);
  const bare = typed.replace(/^'(.*)'$/s, "$1");
  const lower = bare.toLowerCase();
  const asWords = [
    bare,
    lower,
    bare.split(",").map((entry) => entry.trim()),
    ...(SWITCH.has(lower) ? [SWITCH.get(lower)] : []),
  ];
  const readings = [...asJson(typed), ...(/^["[{]/.test(typed) ? [] : asWords)];
  const value = readings.find((reading) => schema.safeParse(reading).success);
  if (value === undefined && !isReset) {
    const why = readings.length > 0 ? schema.safeParse(readings[0]).error?.issues[0]?.message : "it is not valid JSON";
    throw new Problem(400, `Nothing was saved: ${why}. For example ${JSON.stringify(example)}`);
  }
  editSetting(hub.agentDir, name, [], () => (isReset ? undefined : value));
}

function asJson(typed: string): unknown[] {
  try {
    return [JSON.parse(typed)];
  } catch {
    return [];
  }
}

function rowsOf(hub: Hub): Row[] {
  const files = filesOf(hub);
  const extensions = Object.entries(EXTENSIONS).map(([name, about]) => {
    const by = files.find((file) => isDisabled([file], name));
    const pending = Boolean(by) === hub.extensions.includes(name) ? ", after /reload" : "";
    return { name, about, state: by ? `off${pending} · ${WHOSE[by.scope]}` : `on${pending}` };
  });
  const { settings, sources, closed } = resolveSettings(files, extensionNames());
  const values = NAMES.map((name) => {
    const { description, strictest }: Setting = SETTINGS[name];
    const value = settings[name];
    const shown = value === undefined ? "none" : isSecret(name) ? "(set)" : JSON.stringify(value);
    const from = [...new Set(sources.get(name)?.map(({ scope }) => WHOSE[scope]))].join(" and ") || "default";
    const source = closed.has(name) && strictest !== undefined ? "strictest, for a fault in a file" : from;
    return {
      name,
      about: description.replaceAll("`", ""),
      state: `${sanitizeLine(shown, 22)} · ${source}`,
      shown,
      source,
    };
  });
  return [...extensions, ...values];
}

function describe(hub: Hub, name: SettingName, withMeaning: boolean): string {
  const { about, shown, source } = rowsOf(hub).find((row) => row.name === name) as Row &
    Record<"shown" | "source", string>;
  const where = source
    .replace(WHOSE.user, join(hub.agentDir, "belay.json"))
    .replace(WHOSE.project, "the project's .pi/belay.json");
  return `${name} is ${sanitizeLine(shown, 600)} (${where})${withMeaning ? `\n${about}` : ""}`;
}

function known(typed: string, names: string[], noun: string): string {
  if (names.includes(typed)) return typed;
  const meant = BY_COMMAND.get(typed.replace(/^\//, "")) ?? closest(typed, names);
  throw new Problem(
    404,
    typed
      ? `There is no ${noun} "${sanitizeLine(typed, 60)}". Did you mean ${meant}?`
      : `Name one: ${names.join(", ")}.`,
  );
}

function isSecret(name: string): boolean {
  return name.endsWith("Key");
}

function filesOf({ agentDir, ctx }: Hub): SettingsFile[] {
  return readSettingsFiles(agentDir, ctx.cwd);
}

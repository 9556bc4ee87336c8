import { join } from "node:path";
import type { ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import { closest } from "fastest-levenshtein";
import { z } from "zod";
import type { SettingsSchema } from "../../lib/config/config.ts";
import { editSetting } from "../../lib/config/edit.ts";
import type { ExtensionInfo } from "../../lib/config/extension-info.ts";
import { isDisabled, type SettingsFile } from "../../lib/config/files.ts";
import type { Setting } from "../../lib/config/setting.ts";
import type { SettingName } from "../../lib/config/settings.ts";
import type { Needs } from "../../lib/hub/extension.ts";
import { Problem } from "../../lib/input/problem.ts";
import { messageOf, sanitizeLine } from "../../lib/text/format.ts";
import { pick, type Row } from "./picker.ts";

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

type NamedSetting = Setting & { name: SettingName };

interface SettingsEditor extends Needs<"session" | "registry" | "config" | "notices">, SettingsSchema {}

export async function runSettings(
  argument: string,
  ctx: ExtensionCommandContext,
  services: Needs<"session" | "registry" | "config" | "notices" | "remote">,
  command: string,
): Promise<void> {
  const [, word, name, value] = /^(\S+)\s*(\S*)\s*(.*)$/s.exec(argument) ?? [];
  if (word !== "settings" && word !== "on" && word !== "off") {
    throw new Problem(400, `There is no ${command} ${sanitizeLine(argument, 40)}. See ${command} help.`);
  }
  const chat = services.remote.current;
  if (chat) throw new Problem(403, `Settings are changed at the computer, not from ${chat.name}.`);
  const editor = { ...services, ...(await services.config.schema()) };
  if (word !== "settings") {
    const named = `${name} ${value}`
      .trim()
      .split(/[\s,]+/)
      .map((each) => known(each, editor.registry.extensions, "extension"));
    return editor.notices.notify(
      `${named.map((extension) => turn(editor, extension, word === "on")).join(" ")} /reload applies that.`,
    );
  }
  if (name === "disabled")
    throw new Problem(400, `Use ${command} on <extension> and ${command} off <extension> for that.`);
  if (name) {
    const setting = known(name, settingsIn(editor), "setting");
    if (value) save(editor, setting, value);
    return editor.notices.notify(describe(editor, setting, !value));
  }
  if (!editor.session.ctx.hasUI)
    return editor.notices.notify(
      rowsOf(editor)
        .map((row) => `${row.name}: ${row.state}`)
        .join("\n"),
    );
  return browse(ctx, editor);
}

/** Through the command's own context, whose dialogs stay in the terminal if the owner's chat speaks meanwhile. */
async function browse(ctx: ExtensionCommandContext, editor: SettingsEditor): Promise<void> {
  const off = (): string =>
    String(editor.registry.extensions.map((extension) => isDisabled(editor.config.files(), extension)));
  const before = off();
  for (let name: string | undefined; ; ) {
    name = await pick(ctx, "pi-belay's extensions and settings", rowsOf(editor), name);
    if (name === undefined) break;
    const extension = editor.registry.extensions.find((each) => each.name === name);
    const setting = settingsIn(editor).find((each) => each.name === name);
    await editor.notices.attempt(() =>
      extension ? toggle(editor, extension) : setting && change(ctx, editor, setting),
    );
  }
  if (off() === before) return;
  if (
    ctx.isIdle() &&
    (await ctx.ui.confirm("Reload now?", "Extensions turn on and off at a reload, which closes open pages."))
  ) {
    return ctx.reload();
  }
  editor.notices.notify("/reload turns the extensions on and off.");
}

function toggle(editor: SettingsEditor, extension: ExtensionInfo): void {
  editor.notices.notify(turn(editor, extension, isDisabled(editor.config.files(), extension)));
}

function turn(editor: SettingsEditor, extension: ExtensionInfo, on: boolean): string {
  const byProject = editor.config.files().find((file) => file.scope === "project" && isDisabled([file], extension));
  if (on && byProject) throw new Problem(409, `${byProject.path} turns ${extension.name} off. Change it there.`);
  editSetting(editor.session.agentDir, "disabled", [], (current) => [
    ...[current ?? []].flat().filter((name) => name !== extension.name),
    ...(on ? [] : [extension.name]),
  ]);
  const back = extension.name === "control" && !on ? ' To get it back, take it out of "disabled" in belay.json.' : "";
  return `Turned ${extension.name} ${on ? "on" : "off"}.${back}`;
}

async function change({ ui }: ExtensionCommandContext, editor: SettingsEditor, setting: NamedSetting): Promise<void> {
  const { name, schema, example } = setting;
  const { enum: listed, type } = z.toJSONSchema(schema, { io: "input" });
  const choices = listed?.map(String) ?? (type === "boolean" ? ["true", "false"] : undefined);
  const title = describe(editor, setting, true);
  if (choices) {
    const chosen = await ui.select(title, [...choices, RESET]);
    if (chosen) save(editor, setting, chosen);
    return;
  }
  // Only the person's own value is offered, so that a project's entries are not saved as theirs.
  const own = editor.resolve(editor.config.files().slice(0, 1)).settings[name];
  let typed: string | undefined =
    own === undefined || isSecret(name) ? "" : typeof own === "string" ? own : JSON.stringify(own);
  for (let hint = `For example ${JSON.stringify(example)}, or ${RESET}`; ; ) {
    typed = (await ui.editor(`${title}\n${hint}`, typed))?.trim();
    if (!typed) return;
    try {
      return save(editor, setting, typed);
    } catch (error) {
      hint = messageOf(error);
    }
  }
}

/** Takes JSON, or what a person would type: a bare word, or a list with commas. */
function save(editor: SettingsEditor, { name, schema, example }: NamedSetting, typed: string): void {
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
  editSetting(editor.session.agentDir, name, [], () => (isReset ? undefined : value));
}

function asJson(typed: string): unknown[] {
  try {
    return [JSON.parse(typed)];
  } catch {
    return [];
  }
}

function rowsOf(editor: SettingsEditor): Row[] {
  const files = editor.config.files();
  const extensions = editor.registry.extensions.map((extension) => {
    const { name, about } = extension;
    const by = files.find((file) => isDisabled([file], extension));
    const pending = Boolean(by) === editor.registry.running.has(name) ? ", after /reload" : "";
    return { name, about, state: by ? `off${pending} · ${WHOSE[by.scope]}` : `on${pending}` };
  });
  const { settings, sources, closed } = editor.resolve(files);
  const values = settingsIn(editor).map(({ name, description, strictest }) => {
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

function describe(editor: SettingsEditor, { name }: NamedSetting, withMeaning: boolean): string {
  const { about, shown, source } = rowsOf(editor).find((row) => row.name === name) as Row &
    Record<"shown" | "source", string>;
  const where = source
    .replace(WHOSE.user, join(editor.session.agentDir, "belay.json"))
    .replace(WHOSE.project, "the project's .pi/belay.json");
  return `${name} is ${sanitizeLine(shown, 600)} (${where})${withMeaning ? `\n${about}` : ""}`;
}

function settingsIn({ table }: SettingsSchema): NamedSetting[] {
  const all = Object.entries(table).map(([name, setting]) => ({ ...setting, name: name as SettingName }));
  return all.filter(({ name }) => name !== "disabled");
}

function known<Item extends { name: string }>(typed: string, items: readonly Item[], noun: string): Item {
  const found = items.find(({ name }) => name === typed);
  if (found) return found;
  const names = items.map(({ name }) => name);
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

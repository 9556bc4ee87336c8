import {
  DynamicBorder,
  type ExtensionContext,
  getSelectListTheme,
  getSettingsListTheme,
} from "@earendil-works/pi-coding-agent";
import {
  type Component,
  Container,
  SelectList,
  SettingsList,
  Text,
  truncateToWidth,
  visibleWidth,
} from "@earendil-works/pi-tui";
import { count, joinPresent } from "../../lib/text/format.ts";
import { groupRows } from "./groups.ts";
import type { Row } from "./plan.ts";
import { labelOf, nameOfRow, noteOn } from "./preview.ts";

/** The borders, the title and the hints, with room for Pi's footer. */
const FRAME_ROWS = 14;
const MAX_REMOTE_ROWS = 200;
const MAX_ROWS = 10_000;
const MAX_FOLDERS = 20;
/** What a row needs beside its name. */
const STATE_COLUMNS = 24;
const TAKE_ALL = "take back";
const KEEP_ALL = "keep all";
const DONE = "Done";

export interface Item {
  label: string;
  detail: string;
}

/** Pi's own selector does not scroll. Returns the item's place in the list. */
export async function pickItem(
  { ui, mode }: ExtensionContext,
  title: string,
  items: Item[],
): Promise<number | undefined> {
  if (mode !== "tui") {
    const lines = items.map(({ label, detail }, at) => `${at + 1}. ${label} · ${detail}`);
    const at = lines.indexOf((await ui.select(title, lines)) ?? "");
    return at < 0 ? undefined : at;
  }
  return ui.custom<number | undefined>((tui, theme, _keys, done) => {
    const list = new SelectList(
      items.map(({ label, detail }, at) => ({ value: String(at), label, description: detail })),
      Math.max(3, tui.terminal.rows - FRAME_ROWS),
      getSelectListTheme(),
      {
        minPrimaryColumnWidth: 20,
        maxPrimaryColumnWidth: Math.max(20, Math.floor(tui.terminal.columns / 2)),
        truncatePrimary: ({ text, maxWidth }) => truncateToWidth(text, maxWidth, "…"),
      },
    );
    list.onSelect = ({ value }) => done(Number(value));
    list.onCancel = () => done(undefined);
    return framed(
      theme.fg("accent", theme.bold(title)),
      list,
      theme.fg("muted", "↑↓ choose · enter shows what would change · escape leaves"),
    );
  });
}

/** Lets the person set each row's choice. Returns the rows that they set. */
export async function pickFiles({ ui, mode }: ExtensionContext, rows: Row[]): Promise<Set<Row>> {
  const picked = new Set<Row>();
  const labelsOf = (row: Row): string[] => [...row.choices, undefined].map((choice) => labelOf(row, choice));
  const set = (row: Row | undefined, label: string | undefined): void => {
    if (!row || label === undefined) return;
    row.chosen = row.choices[labelsOf(row).indexOf(label)];
    picked.add(row);
  };
  if (mode === "tui") {
    await ui.custom<void>((tui, theme, _keys, done) => {
      const fit = (name: string): string => cutStart(name, tui.terminal.columns - STATE_COLUMNS);
      const folders = groupRows(rows, () => "", MAX_FOLDERS).filter(
        ({ folder, rows: each }) => folder && each.length > 1,
      );
      const groups =
        rows.length > 1 ? [{ folder: "", rows }, ...folders.filter((each) => each.rows.length < rows.length)] : [];
      const stateOf = (each: Row[]): string => (each.some(({ chosen }) => chosen) ? TAKE_ALL : KEEP_ALL);
      const listed = rows.slice(0, MAX_ROWS);
      const items = [
        ...groups.map(({ folder, rows: each }, at) => ({
          id: `group ${at}`,
          label: fit(`${folder || "All"} (${count(each.length, "file")})`),
          currentValue: stateOf(each),
          values: [TAKE_ALL, KEEP_ALL],
        })),
        ...listed.map((row, at) => ({
          id: String(at),
          label: fit(nameOfRow(row)),
          description: joinPresent("\n", [fit(nameOfRow(row)) !== nameOfRow(row) && nameOfRow(row), noteOn(row)]),
          currentValue: labelOf(row, row.chosen),
          values: labelsOf(row),
        })),
      ];
      const onChange = (id: string, label: string): void => {
        const group = groups.find((_, at) => id === `group ${at}`);
        if (!group) set(rows[Number(id)], label);
        // One with a note is ticked only by itself.
        for (const row of group?.rows.filter((each) => label === KEEP_ALL || !noteOn(each)) ?? [])
          set(row, labelOf(row, label === KEEP_ALL ? undefined : row.choices[0]));
        const states = [...groups.map((each) => stateOf(each.rows)), ...listed.map((row) => labelOf(row, row.chosen))];
        for (const [at, item] of items.entries()) item.currentValue = states[at] ?? "";
      };
      const height = Math.max(3, tui.terminal.rows - FRAME_ROWS - 2);
      const look = getSettingsListTheme();
      // The list's own hint says that Escape cancels.
      const hint = (text: string): string => look.hint(text.replace("to cancel", "when done"));
      const list = new SettingsList(items, height, { ...look, hint }, onChange, done, { enableSearch: true });
      return framed(theme.fg("accent", theme.bold("Choose files")), list);
    });
    return picked;
  }
  for (;;) {
    const lines = rows.slice(0, MAX_REMOTE_ROWS).map((row) => `[${row.chosen ? "x" : " "}] ${nameOfRow(row)}`);
    const row = rows[lines.indexOf((await ui.select("Choose files", [DONE, ...lines])) ?? DONE)];
    if (!row) return picked;
    const other = labelOf(row, row.chosen ? undefined : row.choices[0]);
    set(row, row.choices.length > 1 ? await ui.select(nameOfRow(row), labelsOf(row)) : other);
  }
}

/** A path's end tells it from its neighbours. */
function cutStart(name: string, width: number): string {
  if (visibleWidth(name) <= width) return name;
  const end = [...name].slice(-Math.max(1, width));
  while (end.length > 1 && visibleWidth(end.join("")) >= width) end.shift();
  return `…${end.join("")}`;
}

function framed(title: string, list: Component, hint?: string): Component {
  const frame = new Container();
  const parts = [
    new DynamicBorder(),
    new Text(title, 1, 0),
    list,
    ...(hint ? [new Text(hint, 1, 0)] : []),
    new DynamicBorder(),
  ];
  for (const part of parts) frame.addChild(part);
  return Object.assign(frame, { capturesViewportInput: true, handleInput: (data: string) => list.handleInput?.(data) });
}

import {
  DynamicBorder,
  type ExtensionContext,
  getSelectListTheme,
  getSettingsListTheme,
} from "@earendil-works/pi-coding-agent";
import { type Component, Container, SelectList, SettingsList, Text, truncateToWidth } from "@earendil-works/pi-tui";
import type { Row } from "./plan.ts";
import { labelOf, nameOfRow, noteOn } from "./preview.ts";

/** The borders, the title and the hints, with room for Pi's footer. */
const FRAME_ROWS = 14;
const MAX_REMOTE_ROWS = 200;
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
      const items = rows.map((row, at) => ({
        id: String(at),
        label: nameOfRow(row),
        description: noteOn(row),
        currentValue: labelOf(row, row.chosen),
        values: labelsOf(row),
      }));
      const height = Math.max(3, tui.terminal.rows - FRAME_ROWS - 2);
      const onChange = (id: string, label: string): void => set(rows[Number(id)], label);
      const list = new SettingsList(items, height, getSettingsListTheme(), onChange, done, { enableSearch: true });
      return framed(
        theme.fg("accent", theme.bold("Choose files. Escape goes back to the preview, with your choices.")),
        list,
      );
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

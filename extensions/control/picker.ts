import { type ExtensionContext, getSelectListTheme } from "@earendil-works/pi-coding-agent";
import { Input, SelectList, truncateToWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";

const FRAME_ROWS = 14;
const ABOUT_ROWS = 2;

export interface Row {
  name: string;
  /** Shown beside the name. */
  state: string;
  /** Shown for the row that is selected. */
  about: string;
}

/** A long list that scrolls and narrows as the person types, which Pi's own selector does not. */
export async function pick(
  { ui, mode }: ExtensionContext,
  title: string,
  rows: Row[],
  first?: string,
): Promise<string | undefined> {
  if (mode !== "tui") {
    const options = rows.map(({ name, state }) => `${name}: ${state}`);
    return rows[options.indexOf((await ui.select(title, options)) ?? "")]?.name;
  }
  return ui.custom<string | undefined>((tui, theme, keys, done) => {
    const filter = new Input();
    const listOf = (): SelectList => {
      const shown = rows.filter(({ name }) => name.toLowerCase().includes(filter.getValue().trim().toLowerCase()));
      const items = shown.map(({ name, state }) => ({ value: name, label: name, description: state }));
      const made = new SelectList(items, Math.max(3, tui.terminal.rows - FRAME_ROWS), getSelectListTheme());
      made.onSelect = ({ value }) => done(value);
      made.onCancel = () => done(undefined);
      return made;
    };
    let list = listOf();
    list.setSelectedIndex(rows.findIndex(({ name }) => name === first));
    return {
      capturesViewportInput: true,
      invalidate: () => list.invalidate(),
      handleInput(data) {
        const isListKey = (["up", "down", "pageUp", "pageDown", "confirm", "cancel"] as const).some((key) =>
          keys.matches(data, `tui.select.${key}`),
        );
        if (isListKey) list.handleInput(data);
        else {
          filter.handleInput(data);
          list = listOf();
        }
        tui.requestRender();
      },
      render(width) {
        const selected = rows.find(({ name }) => name === list.getSelectedItem()?.value);
        const about = wrapTextWithAnsi(selected?.about ?? "", width - 2);
        const border = theme.fg("border", "─".repeat(width));
        const lines = [
          ` ${theme.fg("accent", theme.bold(title))}`,
          ...filter.render(width),
          ...(selected ? list.render(width) : ["  Nothing matches."]),
          ...Array.from({ length: ABOUT_ROWS }, (_, row) => ` ${about[row] ?? ""}`),
          theme.fg("muted", " type to filter · ↑↓ choose · enter changes · escape closes"),
        ];
        return [border, ...lines.map((line) => truncateToWidth(line, width)), border];
      },
    };
  });
}

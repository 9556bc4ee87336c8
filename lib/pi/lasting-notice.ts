import type { ExtensionUIContext } from "@earendil-works/pi-coding-agent";
import { type Component, Container, Text } from "@earendil-works/pi-tui";
import { stripControlChars } from "../text/format.ts";

const PROBE = "belay-notice";
const ANY_WIDTH = 80;

/** Pi's own notice, in its place and colour, but one that Pi does not know as its status line. */
class Notice extends Text {
  readonly #paint: () => string;

  constructor(paint: () => string) {
    super(paint(), 1, 0);
    this.#paint = paint;
  }

  override invalidate(): void {
    super.invalidate();
    this.setText(this.#paint());
  }
}

/**
 * Keeps the info notice that was just shown on the screen. Pi's terminal writes the next one, or a status of its own,
 * over a notice that is still last in the chat, and has no option against that. If the notice is not found, it stays
 * as Pi drew it.
 */
export function keepOnScreen(ui: ExtensionUIContext, message: string): void {
  const { theme } = ui;
  // A widget's factory is the one place where Pi hands out the screen.
  ui.setWidget(PROBE, (screen) => {
    let level: Component[] = [screen];
    while (level.length > 0) {
      const lists = level.flatMap((one) => ("children" in one ? [one.children as Component[]] : []));
      const chat = lists.find((list) => shows(list.at(-1), message));
      chat?.splice(-1, 1, new Notice(() => theme.fg("dim", message)));
      level = chat ? [] : lists.flat();
    }
    return new Container();
  });
  ui.setWidget(PROBE, undefined);
}

function shows(component: Component | undefined, message: string): boolean {
  const dense = (text: string): string => stripControlChars(text).replace(/\s/g, "");
  return component instanceof Text && dense(component.render(ANY_WIDTH).join("")) === dense(message);
}

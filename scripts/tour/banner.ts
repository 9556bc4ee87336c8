import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

/** A Pi extension that keeps the tour labelled on the screen. */
export default function banner(pi: ExtensionAPI): void {
  pi.on("session_start", (_event, { ui }) => {
    const text = "Tour: a scripted model in a throwaway repository. Ctrl+D quits.";
    ui.setWidget("tour", [ui.theme.fg("warning", text)], { placement: "belowEditor" });
  });
}

import { writeFileSync } from "node:fs";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

/** A Pi extension that creates READY_FILE on the event that follows every `session_start` handler. */
export default function ready(pi: ExtensionAPI): void {
  pi.on("resources_discover", () => {
    if (process.env.READY_FILE) writeFileSync(process.env.READY_FILE, "");
  });
}

import type { ExtensionAPI, SessionStartEvent } from "@earendil-works/pi-coding-agent";
import type { ExtensionInfo } from "../config/extension-info.ts";
import type { Drawing } from "../terminal/draw-tools.ts";
import type { Extension } from "./extension.ts";
import type { Services } from "./services.ts";

export interface Definition extends ExtensionInfo {
  /** How calls of its tools are drawn. It is declared here because Pi draws a history before any tool exists. */
  draws?: Record<string, Drawing>;
  /** For what Pi needs before a session exists: flags, message renderers and a say in project trust. */
  load?(pi: ExtensionAPI, services: Services): void;
  /** Runs when the session starts, by which time other packages' tools and commands can be seen. */
  start(extension: Extension, event: SessionStartEvent): void | Promise<void>;
}

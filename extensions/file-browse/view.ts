// What the page receives. Browser code imports these types.
import type { Status } from "../../lib/changes/view.ts";

export interface RootInfo {
  /** The root folder's name, and its full path. */
  name: string;
  root: string;
  /** As the person types it. */
  command: string;
}

export interface GitState extends Status {
  /** False outside a repository. */
  tracked: boolean;
  failure?: string;
}

/** The event `changes`. */
export interface ChangesEvent {
  branch: string | null;
  /** What was written, made or removed. In the first event, all that differs from HEAD. */
  paths: string[];
  /** There were more paths than are named. */
  more: boolean;
  /** In seconds. */
  uptime: number;
  requests: number;
}

export interface Entry {
  name: string;
  /** A `link` is a symlink whose target cannot be shown. */
  kind: "folder" | "file" | "link" | "special";
}

export interface Folder {
  entries: Entry[];
  /** How many more it holds. */
  unlisted: number;
}

export type FileView = { size: number } & (
  | { kind: "folder"; readme?: string }
  /** Each line as HTML. `preview` says that it can also be rendered. */
  | { kind: "source"; lines: string[]; preview?: "prose" | "image" }
  | { kind: "image" }
  | { kind: "document" }
  | { kind: "binary" }
  | { kind: "huge" }
);

export interface Preview {
  html: string;
  warning?: string;
}

export interface Commit {
  id: string;
  author: string;
  at: number;
  subject: string;
  /** The file's name then, and before that if the commit renamed it. */
  path: string;
  from?: string;
}

export interface Match {
  path: string;
  line: number;
  text: string;
}

export interface Matches {
  matches: Match[];
  more: boolean;
}

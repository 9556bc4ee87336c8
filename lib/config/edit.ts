import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { applyEdits, findNodeAtLocation, modify, type Node, parseTree } from "jsonc-parser";
import writeFileAtomic from "write-file-atomic";
import { Problem } from "../input/problem.ts";
import { readSettingsFiles } from "./files.ts";

/**
 * Changes one of the person's settings, and keeps every other byte of the file. `inner` leads into its value. A change
 * to `undefined` removes it.
 */
export function editSetting(
  agentDir: string,
  name: string,
  inner: string[],
  change: (current: unknown) => unknown,
): void {
  const [file] = readSettingsFiles(agentDir);
  if (!file || file.problem) throw new Problem(409, `Nothing was saved. ${file?.problem}`);
  const valueAt = (path: string[]): unknown =>
    path.reduce<unknown>((value, key) => (value as Record<string, unknown> | undefined)?.[key], file.values);
  const [dotted, nested] = [[name], name.split(".")];
  // Where both spellings stand, the later one counts.
  const keys = Object.keys(file.values);
  const isDotted =
    name in file.values && (valueAt(nested) === undefined || keys.indexOf(name) >= keys.indexOf(nested[0] ?? ""));
  const path = [...(isDotted ? dotted : nested), ...inner];
  const value = change(valueAt(path));
  const paths = value === undefined ? [dotted, nested].map((each) => [...each, ...inner]) : [path];
  const [, mark = "", source = ""] = /^(\ufeff?)(.*)$/s.exec(file.text ?? "") ?? [];
  const edited = mark + paths.reduce((text, each) => withValue(text, each, value), source.trim() ? source : "{}\n");
  mkdirSync(agentDir, { recursive: true });
  writeFileAtomic.sync(join(agentDir, "belay.json"), edited, { mode: 0o600 });
}

/** The library's own formatting would also lay out the lines next to the change anew. */
function withValue(text: string, path: string[], value: unknown): string {
  const root = parseTree(text) as Node;
  const found = findNodeAtLocation(root, path);
  if (!found && value === undefined) return text;
  const gapBefore = (node: Node | undefined): string | undefined =>
    node && text.slice(text.slice(0, node.offset).trimEnd().length, node.offset);
  const ancestors = path.map((_, depth) => findNodeAtLocation(root, path.slice(0, depth)));
  const holder = ancestors.findLast(Boolean) ?? root;
  if (holder.type !== "object")
    throw new Problem(409, `Nothing was saved: "${path[0]}" in belay.json is not an object.`);
  const siblings = holder.children ?? [];

  const edits = modify(text, path, value, {}).map((edit) => {
    if (found && value !== undefined) return edit;
    // Removing the first entry takes the gap before the second with it.
    if (found)
      return found.parent === siblings[0] && siblings[1] ? { ...edit, content: gapBefore(siblings[0]) ?? "" } : edit;
    if (siblings.length > 0) return { ...edit, content: edit.content.replace(",", `,${gapBefore(siblings.at(-1))}`) };
    return holder === root ? { ...edit, content: `\n  ${edit.content}\n` } : edit;
  });
  return applyEdits(text, edits);
}

import { createHash } from "node:crypto";
import { existsSync, linkSync, mkdirSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** In an overlay's layer, a "whiteout" makes that name absent, whatever the layers below have or get. */
export type Node = "folder" | "file" | "whiteout" | { link: string };

/** Stands for the skeleton's folder until that is known. No path has this character. */
export const SKELETON = "\0";

/**
 * Makes the mount points, links and whiteouts of a sandbox's file tree, and returns their folder. Most commands need the
 * same ones, so they are made once. `store` has a whiteout to link to.
 */
export function makeSkeleton(nodes: Map<string, Node>, store: string): string {
  const folder = join(
    store,
    createHash("sha256")
      .update(JSON.stringify([...nodes]))
      .digest("hex")
      .slice(0, 20),
  );
  if (existsSync(folder)) return folder;
  const draft = join(store, crypto.randomUUID());
  for (const [name, node] of nodes) {
    const path = join(draft, name);
    mkdirSync(node === "folder" ? path : dirname(path), { recursive: true, mode: 0o755 });
    if (node === "file") writeFileSync(path, "");
    else if (node === "whiteout") linkSync(join(store, "whiteout"), path);
    else if (node !== "folder") symlinkSync(node.link, path);
  }
  renameSync(draft, folder);
  return folder;
}

import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

export function put(path, content = "", mode = 0o644) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content, { mode });
  return path;
}

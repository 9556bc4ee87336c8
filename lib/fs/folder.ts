import { readdirSync } from "node:fs";

/** For `mkdirSync`. */
export const PRIVATE_FOLDER = { recursive: true, mode: 0o700 } as const;

/** Empty where the folder is missing. */
export function entriesIn(dir: string): string[] {
  try {
    return readdirSync(dir);
  } catch (error) {
    if (["ENOENT", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "")) return [];
    throw error;
  }
}

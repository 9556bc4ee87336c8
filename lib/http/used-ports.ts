import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

type User = "pages" | "jobs";

/**
 * A browser keeps storage and service workers under a port. So one that has served the pack's pages never serves a
 * sandboxed job, nor the other way round, in any session.
 */
export class UsedPorts {
  readonly #folder: string;

  constructor(agentDir: string) {
    this.#folder = join(agentDir, "belay", "ports");
  }

  wasUsedBy(user: User, port: number): boolean {
    return existsSync(join(this.#folder, `${user}-${port}`));
  }

  usedBy(user: User): number[] {
    const names = existsSync(this.#folder) ? readdirSync(this.#folder) : [];
    return names.flatMap((name) => new RegExp(`^${user}-(\\d+)$`).exec(name)?.[1] ?? []).map(Number);
  }

  note(user: User, port: number): void {
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    writeFileSync(join(this.#folder, `${user}-${port}`), "", { mode: 0o600 });
  }
}

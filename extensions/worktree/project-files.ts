import { dirname, join } from "node:path";
import { globSync } from "tinyglobby";
import { digestOf } from "./cleanup/ignored.ts";
import type { Position } from "./position.ts";

/** Where Pi installs a project's packages, by what its settings say. */
const INSTALLED = [".pi/npm/**", ".pi/git/**"];

/** Pi's project files in `cwd` that differ from the conversation's own. All do if Pi never decided about those. */
export async function differing({ vetted, below, extension }: Position, cwd: string): Promise<string[]> {
  const patterns = [".pi", ".agents/skills"];
  for (let up = "..", rest = below; rest !== "" && rest !== "."; up += "/..", rest = dirname(rest)) {
    patterns.push(`${up}/.agents/skills`);
  }
  const found: string[] = [];
  for (const path of globSync(patterns, { cwd, dot: true, ignore: INSTALLED })) {
    const [there, here] = await Promise.all(
      [cwd, extension.session.ctx.cwd].map((dir) => digestOf(join(dir, path)).catch(() => dir)),
    );
    if (there !== here || !vetted) found.push(path);
  }
  return found;
}

import { stripControlChars } from "../../lib/text/format.ts";
import { loadoutOf } from "./agents/loadout.ts";
import type { RunPool } from "./run-pool.ts";
import type { Roster } from "./view.ts";

/** Each agent as it would run now, outside plan mode. */
export async function rosterOf(pool: RunPool): Promise<Roster> {
  const settings = await pool.extension.config.settings();
  const catalog = pool.catalog();
  const agents = catalog.agents.map((agent) => {
    const { name, description, origin, file, readOnly } = agent;
    const { model, declared: tools, warnings } = loadoutOf(agent, false, pool.extension, settings);
    const prompt = stripControlChars(agent.prompt);
    return {
      name,
      description,
      origin,
      file,
      readOnly,
      model: `${model.provider}/${model.id}`,
      tools,
      prompt,
      warnings,
    };
  });
  return { agents, warnings: catalog.warnings };
}

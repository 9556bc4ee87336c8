import { stripControlChars } from "../../lib/format.ts";
import { loadoutOf } from "./agents/loadout.ts";
import type { Crew } from "./crew.ts";
import type { Roster } from "./view.ts";

/** Each agent as it would run now, outside plan mode. */
export async function rosterOf(crew: Crew): Promise<Roster> {
  const settings = await crew.extension.hub.settings();
  const catalog = crew.catalog();
  const agents = catalog.agents.map((agent) => {
    const { name, description, origin, file, readOnly } = agent;
    const { model, declared: tools, warnings } = loadoutOf(agent, false, crew.extension, settings);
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

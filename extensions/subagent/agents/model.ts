import { findModel, type ModelName, type Thinking } from "../../../lib/conversation/model.ts";
import type { Definition } from "./definition.ts";

export interface ModelChoice {
  model: ModelName;
  /** Left out where the parent's level holds. */
  thinking?: Thinking;
  warnings: string[];
}

/** The definition's model if it is available, and otherwise the parent's. */
export function chooseModel(agent: Definition, parent: ModelName, available: readonly ModelName[]): ModelChoice {
  const { model, thinking = agent.thinking } = findModel(agent.model ?? "inherit", parent, available);
  if (model) return { model, thinking, warnings: [] };
  const warning = `runs on ${parent.provider}/${parent.id}: the model "${agent.model}" is not available`;
  return { model: parent, thinking, warnings: [warning] };
}

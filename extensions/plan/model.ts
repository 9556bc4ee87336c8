import { findModel } from "../../lib/conversation/model.ts";
import type { Needs } from "../../lib/hub/extension.ts";
import type { ModelSwitch } from "./state.ts";

type Services = Needs<"pi" | "session" | "config" | "notices">;

/** Switches to `plan.model`, if one is set, and returns what to switch back to. */
export async function switchToPlanner({ pi, session, config, notices }: Services): Promise<ModelSwitch | undefined> {
  const wanted = (await config.settings())["plan.model"];
  const { model: current, modelRegistry } = session.ctx;
  if (!wanted || !current) return undefined;
  const before = { provider: current.provider, id: current.id, thinking: pi.getThinkingLevel() };
  const { model, thinking } = findModel(wanted, current, modelRegistry.getAvailable());
  if (!model || !(await pi.setModel(model))) {
    notices.warnOnce(
      `plan.model is "${wanted}", which is not available, so ${current.id} plans. /model lists those that are.`,
    );
    return undefined;
  }
  if (thinking) pi.setThinkingLevel(thinking);
  return { before, planner: { provider: model.provider, id: model.id } };
}

/** A model that the person has picked since then stays. */
export async function switchBack({ pi, session, notices }: Services, { before, planner }: ModelSwitch): Promise<void> {
  const { model: current, modelRegistry } = session.ctx;
  if (current?.provider !== planner.provider || current.id !== planner.id) return;
  const model = modelRegistry.find(before.provider, before.id);
  if (model && (await pi.setModel(model))) pi.setThinkingLevel(before.thinking);
  else notices.notify(`${before.id} is no longer available, so the work goes on with ${planner.id}.`, "warning");
}

import { type Definition, THINKING, type Thinking } from "./definition.ts";

export interface ModelName {
  provider: string;
  id: string;
}

export interface ModelChoice {
  model: ModelName;
  /** Left out where the parent's level holds. */
  thinking?: Thinking;
  warnings: string[];
}

const SUFFIX = new RegExp(`:(${THINKING.join("|")})$`);

/** The definition's model if it is available, and otherwise the parent's. */
export function chooseModel(agent: Definition, parent: ModelName, available: readonly ModelName[]): ModelChoice {
  const given = agent.model?.toLowerCase() ?? "inherit";
  const wanted = given.replace(SUFFIX, "");
  const thinking = THINKING.find((level) => given.endsWith(`:${level}`)) ?? agent.thinking;
  if (wanted === "inherit") return { model: parent, thinking, warnings: [] };

  const sameProvider = available.filter(({ provider }) => provider === parent.provider);
  const isExact = ({ provider, id }: ModelName): boolean =>
    [id, `${provider}/${id}`].some((name) => name.toLowerCase() === wanted);
  // A family name such as "sonnet" is a guess, and a guess must not send the person's code to another provider.
  const family = sameProvider.filter(({ id }) =>
    id
      .toLowerCase()
      .split(/[^a-z]+/)
      .includes(wanted),
  );
  const model =
    sameProvider.find(isExact) ??
    available.find(isExact) ??
    family.find(({ id }) => id === parent.id) ??
    family.toSorted((a, b) => version(b).localeCompare(version(a), "en", { numeric: true }))[0];
  if (model) return { model, thinking, warnings: [] };
  const warning = `runs on ${parent.provider}/${parent.id}: the model "${agent.model}" is not available`;
  return { model: parent, thinking, warnings: [warning] };
}

/** "4.5" for claude-sonnet-4-5-20250929: the numbers in an id, without its date. */
function version({ id }: ModelName): string {
  return id.match(/(?<!\d)\d{1,2}(?!\d)/g)?.join(".") ?? "";
}

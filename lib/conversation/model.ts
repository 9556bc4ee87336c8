export const THINKING = ["off", "minimal", "low", "medium", "high", "xhigh", "max"] as const;
export type Thinking = (typeof THINKING)[number];

export interface ModelName {
  provider: string;
  id: string;
}

const SUFFIX = new RegExp(`:(${THINKING.join("|")})$`);

/** The model that a name means: an id, `provider/id`, a family or `inherit`, perhaps with `:high` after it. */
export function findModel<Model extends ModelName>(
  name: string,
  current: Model,
  available: readonly Model[],
): { model: Model | undefined; thinking: Thinking | undefined } {
  const given = name.trim().toLowerCase();
  const wanted = given.replace(SUFFIX, "");
  const thinking = THINKING.find((level) => given.endsWith(`:${level}`));
  if (wanted === "inherit") return { model: current, thinking };

  const sameProvider = available.filter(({ provider }) => provider === current.provider);
  const isExact = ({ provider, id }: ModelName): boolean =>
    [id, `${provider}/${id}`].some((each) => each.toLowerCase() === wanted);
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
    family.find(({ id }) => id === current.id) ??
    family.toSorted((a, b) => version(b).localeCompare(version(a), "en", { numeric: true }))[0];
  return { model, thinking };
}

/** "4.5" for claude-sonnet-4-5-20250929: the numbers in an id, without its date. */
function version({ id }: ModelName): string {
  return id.match(/(?<!\d)\d{1,2}(?!\d)/g)?.join(".") ?? "";
}

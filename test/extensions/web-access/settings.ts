import { resolveFiles } from "../../support/settings.ts";

export function resolved(user: object, project: object = {}) {
  const files = [
    { path: "belay.json", scope: "user" as const, values: user },
    { path: ".pi/belay.json", scope: "project" as const, values: project },
  ];
  return resolveFiles(files);
}

/** Throws for a mistake, which could otherwise leave a provider's usual address in force. */
export function settingsOf(config: object) {
  const { settings, warnings } = resolved(config);
  if (warnings.length > 0) throw new Error(warnings.join("\n"));
  return settings;
}

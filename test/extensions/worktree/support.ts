import { startPi } from "../../support/pi.ts";

export { makeRepo, put } from "./repo.ts";

export async function startIn(repo, options = {}) {
  const pi = await startPi({ scratch: repo, onDialog: () => ({ confirmed: true }), ...options });
  return { ...repo, ...pi };
}

import { textOf } from "../../../../lib/markdown/html.ts";

export { bash, review } from "../layouts/support.ts";
export { makeRepo, put, startIn } from "../support.ts";

export const TOKEN = `ghp_${"a1".repeat(18)}`;

export const numbered = (amount, word = "line") =>
  Array.from({ length: amount }, (_, at) => `${word} ${at + 1}\n`).join("");

export const fileIn = async (who, path) => (await who.state()).files.find((file) => file.path === path);

export const diffOf = (who, path, more = {}) => who.get(`file?${new URLSearchParams({ path, ...more })}`);

/** The lines that are added and removed, as a patch has them. */
export async function changedIn(who, path, more) {
  const { diff, error } = await diffOf(who, path, more);
  if (!diff) throw new Error(error);
  const changed = diff.hunks.flat().filter(({ kind }) => kind !== "same");
  return changed.map(({ kind, html }) => `${kind === "added" ? "+" : "-"}${textOf(html)}`);
}

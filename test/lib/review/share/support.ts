import { globSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { client } from "../../../support/client.ts";
import { startPi } from "../../../support/pi.ts";

/** Opens a review with `command`, and returns its owner's client and what the terminal said. */
export async function open(pi, command = "/plan review") {
  const said = await pi.say(command);
  return { said, owner: client(said.match(/not for sharing:\n(\S+)/)[1]) };
}

/** Another Pi in the same repository, with the plan's review open. */
export async function reopen({ scratch }, options = {}) {
  const pi = await startPi({ scratch, ...options });
  return { pi, ...(await open(pi)) };
}

/** Stands in for what a test cannot wait for or do: a week's passing, or a move to another network. */
export function changeStore({ agentDir }, sql: string) {
  const [file] = globSync(join(agentDir, "belay", "*", "state.db"));
  const db = new DatabaseSync(file, { timeout: 10_000 });
  db.exec(sql);
  db.close();
}

export const statusOf = ({ url }) =>
  fetch(`${url}state`).then(
    ({ status }) => status,
    () => "closed",
  );

export const linksOf = async (owner) => (await owner.get("share")).reviewers.map(({ name, link }) => [name, link]);

/** A link that has commented under `name`. */
export async function named(owner, name: string, fields = {}) {
  const link = await owner.link(fields);
  await link.post("comments", { text: `from ${name}`, name });
  return link;
}

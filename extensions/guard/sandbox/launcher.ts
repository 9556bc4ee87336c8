import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isUnder } from "../../../lib/fs/path.ts";
import type { Launcher } from "../../../lib/hub/offers.ts";
import { quote } from "../../../lib/shell/quote.ts";
import type { PolicyContext } from "../rules/finding.ts";
import { strippedNames, withoutSecrets } from "./environment.ts";
import type { Instance } from "./instance.ts";
import { profileOf } from "./profile.ts";

/** A script that runs `program` confined, with no network, and able to write only `writable` and a temp folder. */
export function makeLauncher(
  { backend, ownDir }: Instance,
  { settings, places, tempDir = "/nonexistent" }: PolicyContext,
  program: string,
  writable: string[],
): Launcher {
  const profile = profileOf(places, [...writable, tempDir]);
  // A masked file would show as changed.
  profile.hidden = profile.hidden.filter(
    (path) => places.credentials.includes(path) && !isUnder(places.workspace, path),
  );
  const secrets = strippedNames(process.env, withoutSecrets(process.env, settings["guard.passEnv"]));
  const words = [...backend.wrap({ profile, network: "none" }), program];
  const script = [
    "#!/bin/sh",
    `unset _ ${secrets.join(" ")}`,
    `export TMPDIR=${quote(tempDir)}`,
    `exec ${words.map(quote).join(" ")} "$@"`,
  ];
  const path = join(ownDir, crypto.randomUUID());
  writeFileSync(path, script.join("\n"), { mode: 0o700 });
  return { path, release: async () => rmSync(path, { force: true }) };
}

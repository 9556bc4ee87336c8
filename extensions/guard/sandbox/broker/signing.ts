import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { personalConfigs, valuesOf, withIncludes } from "../../rules/git-controls.ts";
import { SIGN } from "../../rules/logins.ts";
import type { Places } from "../../rules/places.ts";
import { type Answer, type BrokerContext, type Call, CONFINED } from "./call.ts";
import { confinementFor } from "./confinement.ts";
import { askForLogin, commandLine, inHome, keychains } from "./login.ts";

/** The shims that git's settings for a signing program are pointed at. */
const PROGRAM_SETTINGS = { gpg: "gpg.openpgp.program", "ssh-keygen": "gpg.ssh.program" };

/** Git finds its usual signers on PATH, where the shims are. One that the person has named has to be overridden. */
export function signerSettings({ git }: Places, shims: string): Record<string, string> {
  const configs = withIncludes([...personalConfigs(), ...(git ? [join(git.common, "config")] : [])]);
  if (configs.every((config) => valuesOf(config, "program").length === 0)) return {};
  return Object.fromEntries(Object.entries(PROGRAM_SETTINGS).map(([name, key]) => [key, join(shims, name)]));
}

/** Signs as git asks gpg to, or checks a signature with the person's public keys. Any other use stays confined. */
export async function runGpg(call: Call, context: BrokerContext): Promise<Answer> {
  const { args, env } = call;
  const store = process.env.GNUPGHOME ?? join(homedir(), ".gnupg");
  const signs = args.length === 3 && args[0] === "--status-fd=2" && args[1] === "-bsau";
  const verifies = /^(?:--keyid-format=long\0)?--status-fd=1\0--verify\0\/tmp\/[\w./-]+\0-$/.test(args.join("\0"));
  if ((!signs && !verifies) || env.GNUPGHOME !== process.env.GNUPGHOME) return CONFINED;
  const named = (await context.git("config", "--get-regexp", "^gpg\\.(openpgp\\.)?program$"))?.match(/ (.*)\n$/)?.[1];
  const program = context.find(named ?? "gpg");
  if (!program || (!named && !existsSync(store))) return CONFINED;
  const refusal = signs && (await askForLogin(call, context, { entry: SIGN, shown: commandLine([program, ...args]) }));
  if (refusal) return refusal;
  // Started by the confined gpg, the agent would stay confined, for the person's own use too.
  const gpgconf = signs && context.find("gpgconf");
  if (gpgconf) await promisify(execFile)(gpgconf, ["--launch", "gpg-agent"], { cwd: "/" }).catch(() => undefined);
  const access = { stores: [store, ...keychains()], writable: [store], inPrivateTemp: verifies ? program : undefined };
  return {
    kind: "outside",
    argv: [program, ...args],
    confinement: confinementFor(context.policy.places, access),
    readsInput: true,
  };
}

/** Signs as git asks ssh-keygen to, with a key of the person's or their agent. */
export async function runSshKeygen(call: Call, context: BrokerContext): Promise<Answer> {
  const { places } = context.policy;
  const form = /^-Y\0sign\0-n\0git\0-f\0([^\0]+)\0(-U\0)?(\/[^\0]+)$/.exec(call.args.join("\0"));
  const [, key = "", byAgent] = form ?? [];
  const isPersons =
    byAgent || /\.pub$|\.git_signing_key_tmp/.test(key) || places.isCredential(context.locate(resolve(call.cwd, key)));
  const named = form && (await context.git("config", "--type=path", "--get", "gpg.ssh.program"))?.trim();
  const program = form && isPersons && context.find(named || "ssh-keygen");
  if (!program) return CONFINED;
  const refusal = await askForLogin(call, context, { entry: SIGN, shown: commandLine([program, ...call.args]) });
  const confinement = confinementFor(places, { stores: [...inHome(".ssh"), ...keychains()], inPrivateTemp: program });
  return refusal ?? { kind: "outside", argv: [program, ...call.args], cwd: call.cwd, confinement, readsInput: false };
}

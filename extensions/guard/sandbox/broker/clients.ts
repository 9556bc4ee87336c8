import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { findCheckout } from "../../../../lib/git/checkout.ts";
import { configHome } from "../../rules/credentials.ts";
import { workFolders } from "../profile.ts";
import { type Answer, type BrokerContext, type Call, CONFINED } from "./call.ts";
import { confinementFor, gitSettings } from "./confinement.ts";
import { askForLogin, commandLine, inHome, keychains } from "./login.ts";

/** A service's command-line client. */
interface Client {
  stores(): string[];
  /** The variables that hold its credentials. */
  secrets: RegExp;
  /** The variables that a command may set for it, such as which repository is meant. */
  choices: RegExp;
  /** With one of these the command has a login of its own, or a stand-in for the service. */
  redirects?: RegExp;
  /** Arguments that would print the credential, replace it, or run another program with it. */
  refused: RegExp;
  /** It keeps short-lived tokens in its store. */
  writesStore?: boolean;
}

export const CLIENTS: Readonly<Record<string, Client>> = {
  gh: {
    stores: () => [process.env.GH_CONFIG_DIR ?? join(configHome(), "gh")],
    secrets: /^(?:GH|GITHUB)_(?:ENTERPRISE_)?TOKEN$/,
    choices: /^GH_REPO$/,
    redirects: /^GH_(?:HOST|CONFIG_DIR)$/,
    refused:
      /^auth (?!status\b)|^auth .*(?:--show-token| -\w*t)|^(?:alias|config) (?!list|get)|^ext\w* (?:install|upgrade|exec|create)/,
  },
  glab: {
    stores: () => [join(configHome(), "glab-cli")],
    secrets: /^(?:GITLAB_(?:ACCESS_)?TOKEN|OAUTH_TOKEN)$/,
    choices: /^GITLAB_REPO$/,
    redirects: /^(?:GITLAB_(?:HOST|URI|API_HOST)|GL_HOST|GLAB_CONFIG_DIR)$/,
    refused: /^auth (?!status\b)|^auth .*(?:--show-token| -\w*t)|^(?:alias|config|token) /,
  },
  aws: {
    stores: () => [...inHome(".aws"), process.env.AWS_SHARED_CREDENTIALS_FILE ?? []].flat(),
    secrets: /^AWS_(?:ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN)$/,
    choices: /^AWS_(?:PROFILE|(?:DEFAULT_)?REGION|DEFAULT_OUTPUT)$/,
    redirects: /^AWS_(?:ENDPOINT_URL\w*|CONFIG_FILE|SHARED_CREDENTIALS_FILE)$/,
    refused: /(?:^| )configure (?!list)|get-(?:session-|federation-)?token|get-login-password|assume-role|--debug/,
    writesStore: true,
  },
  gcloud: {
    stores: () => [process.env.CLOUDSDK_CONFIG ?? join(configHome(), "gcloud")],
    secrets: /^CLOUDSDK_AUTH_ACCESS_TOKEN$/,
    choices: /^CLOUDSDK_(?:CORE_PROJECT|COMPUTE_(?:ZONE|REGION))$/,
    redirects: /^CLOUDSDK_(?:CONFIG|API_ENDPOINT\w+)$/,
    refused: /(?:^| )auth (?!list)|config (?:set|unset|config-helper)|--log-http|--flags-file|--ssh-flag/,
    writesStore: true,
  },
  az: {
    stores: () => inHome(".azure"),
    secrets: /^AZURE_(?:CLIENT_SECRET|DEVOPS_EXT_PAT)$/,
    choices: /^AZURE_(?:DEFAULTS_\w+|CORE_OUTPUT)$/,
    redirects: /^AZURE_CONFIG_DIR$/,
    refused: /get-access-token|^(?:log(?:in|out)|extension|config|configure|cloud|rest)\b|--debug/,
    writesStore: true,
  },
  kubectl: {
    // Its config may name a cloud's client to log in with.
    stores: () => [
      ...inHome(".kube", ".aws", ".azure"),
      join(configHome(), "gcloud"),
      ...(process.env.KUBECONFIG?.split(":") ?? []),
    ],
    secrets: /^$/,
    choices: /^AWS_PROFILE$/,
    redirects: /^KUBECONFIG$/,
    refused:
      /(?:^| )config (?!current-context|get-)|--kube(?:config|rc)|--server| -s|(?:^| )-v|--v\b|--enable-(?:alpha|exec|helm)/,
  },
};

const NEEDS_NO_LOGIN = /^(?:--?version|version|--?h(?:elp)?|help|completion)?$/;
/** A yes to listing pull requests is no yes to these. */
const DESTRUCTIVE = /^(?:merge|close|rm|rb|(?:delete|remove|terminate|destroy|archive)[\w-]*)$/;
const READS_INPUT = /(?:^|[=@])(?:-|\/dev\/stdin)$|^--stdin$/;

export async function runClient(call: Call, context: BrokerContext): Promise<Answer> {
  const { run, name, args, cwd, env } = call;
  const { places } = context.policy;
  const client = CLIENTS[name];
  const program = context.find(name);
  if (!client || !program || NEEDS_NO_LOGIN.test(args[0] ?? "") || args.at(-1) === "--help") return CONFINED;
  const secrets = pick(process.env, client.secrets);
  const isRedirected = Object.entries(env).some(
    ([key, value]) => client.redirects?.test(key) && value !== process.env[key],
  );
  const hasOwn = isRedirected || Object.keys(pick(env, client.secrets)).length > 0;
  if (hasOwn || (Object.keys(secrets).length === 0 && !client.stores().some((path) => existsSync(path))))
    return CONFINED;

  const shown = commandLine([name, ...args]);
  const files = args.map((arg) => arg.replace(/^(?:[^=]*=|-\w)?(?:@|fileb?:\/\/)?/, "").replace(/^~(?=\/)/, homedir()));
  const named = [...args, ...files]
    .filter((path) => path.length < 1024)
    .flatMap((path) => locateOrSkip(resolve(cwd, path), context));
  if (client.refused.test(args.join(" ")) || named.some((path) => places.isCredential(path))) {
    const reason = `\`${name} ${args[0]}\` in this form would show or change the user's credentials. Ask the user to run it.`;
    run.refusals.add(`Refused: ${reason}`);
    return { kind: "refused", reason };
  }
  // Another repository's config may be the command's own work, and could name a program.
  const isElsewhere = (findCheckout(context.locate(cwd))?.top ?? places.workspace) !== places.workspace;
  const entry = isElsewhere ? `${shown} (in ${cwd})` : entryFor(name, args);
  const refusal = await askForLogin(call, context, { entry, shown });
  if (refusal) return refusal;

  // `gh pr checkout` notes the branch's remote.
  const config = places.git && (name === "gh" || name === "glab") ? [join(places.git.common, "config")] : [];
  if (args.includes("checkout")) for (const path of config) context.supervisor.distrust(run, path);
  const stores = [...client.stores(), ...keychains()];
  const writable = [...workFolders(places), ...(client.writesStore ? client.stores() : [])];
  const unlocked = args.includes("checkout") ? config : [];
  const inert = {
    "core.hooksPath": "/dev/null",
    "core.fsmonitor": "false",
    "diff.ignoreSubmodules": "all",
    "submodule.recurse": "false",
    "fetch.recurseSubmodules": "false",
    "safe.bareRepository": "explicit",
  };
  return {
    kind: "outside",
    argv: [program, ...args],
    cwd,
    env: { ...pick(env, client.choices), ...secrets, ...gitSettings(process.env, inert), TMPDIR: "/tmp" },
    confinement: confinementFor(places, { stores, writable, unlocked, inPrivateTemp: program }),
    readsInput: args.some((arg) => READS_INPUT.test(arg)) || /^(?:secret|variable) set /.test(args.join(" ")),
  };
}

/** The program and its subcommand. The whole line where that cannot be told, or does not bound what it does. */
export function entryFor(name: string, args: string[]): string {
  const [subcommand = "", ...rest] = args;
  const sendsAnything =
    subcommand === "api" && rest.some((arg) => /^(?:-\w*[XfF]|--(?:method|field|raw-field|input))/.test(arg));
  if (!/^\w[\w-]*$/.test(subcommand) || args.includes("--") || sendsAnything) return commandLine([name, ...args]);
  return [name, subcommand, ...rest.filter((arg) => DESTRUCTIVE.test(arg)).slice(0, 1)].join(" ");
}

function pick(env: Call["env"], names: RegExp): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name, value]) => value && names.test(name)));
}

function locateOrSkip(path: string, { locate }: BrokerContext): string[] {
  try {
    return [locate(path)];
  } catch {
    // An argument need not be a path.
    return [];
  }
}

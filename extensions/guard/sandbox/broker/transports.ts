// Git itself stays in the sandbox, with its hooks and filters. Only the program that carries its bytes to a remote runs
// outside, with arguments that the broker has rebuilt.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { isUnder, leadsTo } from "../../../../lib/fs/path.ts";
import { findCheckout } from "../../../../lib/git/checkout.ts";
import { quote } from "../../../../lib/shell/quote.ts";
import { checkHost } from "../../rules/calls.ts";
import { configHome } from "../../rules/credentials.ts";
import { FETCH, PUSH } from "../../rules/logins.ts";
import { hostName } from "../known-hosts.ts";
import { checkConnection, isMetadata } from "../network.ts";
import { type Answer, type BrokerContext, type Call, CONFINED } from "./call.ts";
import { CLIENTS } from "./clients.ts";
import { confinementFor } from "./confinement.ts";
import { askForLogin, inHome, keychains, type LoginRequest } from "./login.ts";

const SSH_OPTION = /^(?:-[46]|-o(?:SendEnv=GIT_PROTOCOL|Control\w+=.*)|--)$/;
const SSH_COMMAND = /^git-(upload-pack|upload-archive|receive-pack) '([^'\n-][^'\n]*)'$/;
const LFS_COMMAND = /^git-lfs-(?:authenticate|transfer) '?([\w~/][\w./~-]*)'? (upload|download)$/;

/** The person's credential helpers are only asked. They could not save anything, and would say so. */
const HELPER_SETTINGS = [
  "core.hooksPath=/dev/null",
  "credential.helper=",
  'credential.helper=!f() { [ "$1" != get ] || GIT_CONFIG_PARAMETERS= git credential fill; }; f',
];

interface Remote {
  name: string;
  url: string;
}

async function remotesOf({ git }: BrokerContext): Promise<Remote[]> {
  const rows = (await git("remote", "--verbose"))?.matchAll(/^(.*)\t(.*) \((?:fetch|push)\)/gm) ?? [];
  return [...rows].map(([, name = "", url = ""]) => ({ name, url }));
}

/** A yes to pushing covers the repository's remotes. Any other host needs a yes of its own. */
function hostCheck(host: string, isRemote: boolean): LoginRequest["also"] {
  return { key: host, check: (policy) => (isRemote && !isMetadata(host) ? checkHost : checkConnection)(host, policy) };
}

export async function runSsh(call: Call, context: BrokerContext): Promise<Answer> {
  const words = call.args
    .join("\0")
    .replace(/(^|\0)-([op])\0/g, "$1-$2")
    .split("\0");
  const [destination = "", command = ""] = words.slice(-2);
  const options = words.slice(0, -2);
  const port = options.map((option) => /^-p(\d+)$/.exec(option)?.[1]).findLast(Boolean);
  const [, service, path = ""] = SSH_COMMAND.exec(command) ?? [];
  const [, lfsPath, direction] = LFS_COMMAND.exec(command) ?? [];
  const host = /^(?:\w[\w.+-]*@)?(\w[\w.:-]*)$/.exec(destination)?.[1];
  if (
    !host ||
    (!service && !direction) ||
    !options.every((option) => SSH_OPTION.test(option) || /^-p\d+$/.test(option))
  )
    return { kind: "refused", reason: "only git's own use of ssh gets the user's keys." };

  const bare = (text: string): string => text.replace(/^\/+/, "");
  const spellings = [`${destination}:`, `ssh://${destination}${port ? `:${port}` : ""}/`];
  const isRemote = (await remotesOf(context)).some(({ url }) =>
    spellings.some((start) => url.startsWith(start) && bare(url.slice(start.length)) === bare(lfsPath ?? path)),
  );
  const entry = service === "receive-pack" || direction === "upload" ? PUSH : FETCH;
  const shown = `ssh ${destination} ${command}`;
  const refusal = await askForLogin(call, context, {
    entry,
    shown,
    also: hostCheck(hostName(host, port ?? 22), isRemote),
  });
  if (refusal) return refusal;
  const ssh = process.env.GIT_SSH_COMMAND || (await context.git("config", "--get", "core.sshCommand"))?.trim();
  const script = `${ssh || quote(process.env.GIT_SSH || "ssh")} "$@"`;
  const passed = [
    ...(port ? ["-p", port] : []),
    ...(options.some((each) => each.includes("SendEnv")) ? ["-o", "SendEnv=GIT_PROTOCOL"] : []),
  ];
  const stores = [...inHome(".ssh"), ...keychains()];
  return {
    kind: "outside",
    argv: ["/bin/sh", "-c", script, "ssh", ...passed, destination, command],
    env: { GIT_PROTOCOL: /^version=\d$/.exec(call.env.GIT_PROTOCOL ?? "")?.[0] },
    // For known_hosts, and the sockets of shared connections.
    confinement: confinementFor(context.policy.places, { stores, writable: inHome(".ssh") }),
    readsInput: true,
  };
}

/** Only for the workspace's own remotes: the helper obeys the repository's config, and that one is protected. */
export async function runHttp(call: Call, context: BrokerContext): Promise<Answer> {
  const { places } = context.policy;
  const [name = "", url = ""] = call.args;
  const parsed = URL.parse(url);
  const git = context.find("git");
  const checkout = findCheckout(context.locate(call.cwd))?.git;
  const isOwn =
    checkout?.common === places.git?.common &&
    leadsTo(resolve(call.cwd, call.env.GIT_DIR ?? ".git"))[0] === checkout?.dir;
  if (!parsed || !git || !checkout || !isOwn || call.args.length !== 2) return CONFINED;
  if (!(await remotesOf(context)).some((remote) => remote.name === name && remote.url === url)) return CONFINED;

  const pushes = call.env.BELAY_GIT === "push";
  const netrc = process.env.NETRC ?? join(homedir(), ".netrc");
  const hasLogin = async (): Promise<boolean> =>
    existsSync(netrc) || Boolean((await context.git("config", "--get-urlmatch", "credential.helper", url))?.trim());
  if (!pushes && !(await hasLogin())) return CONFINED;
  const also = hostCheck(hostName(parsed.hostname, parsed.port), true);
  const shown = `git ${pushes ? "push" : "fetch"} ${name} (${parsed.origin}${parsed.pathname})`;
  const refusal = await askForLogin(call, context, { entry: pushes ? PUSH : FETCH, shown, also, isOptional: !pushes });
  // A public repository needs no login.
  if (refusal) return pushes ? refusal : CONFINED;

  const helpers = [CLIENTS.gh, CLIENTS.glab].filter((client) => client !== undefined);
  const files = [
    ...inHome(".git-credentials", ".password-store", ".gnupg"),
    join(configHome(), "git/credentials"),
    netrc,
  ];
  const stores = [...files, ...keychains(), ...helpers.flatMap((client) => client.stores())];
  const tokens = Object.entries(process.env).filter(([key]) => helpers.some(({ secrets }) => secrets.test(key)));
  const objects = join(checkout.common, "objects");
  return {
    kind: "outside",
    argv: [git, ...HELPER_SETTINGS.flatMap((setting) => ["-c", setting]), call.name.replace(/^git-/, ""), name, url],
    cwd: places.workspace,
    env: { ...Object.fromEntries(tokens), GIT_DIR: checkout.dir, GIT_TERMINAL_PROMPT: "0" },
    confinement: confinementFor(places, { stores, writable: pushes ? [] : [objects] }),
    readsInput: true,
    // `get` saves any URL to any file.
    forbiddenInput: pushes ? /(?:^|\n)get / : /(?:^|\n)(?:get |push |list for-push|\S*connect git-receive-pack)/,
  };
}

/** A remote that is a folder on this machine. It gets no credential, only the right to write that folder. */
export async function runReceivePack(call: Call, context: BrokerContext): Promise<Answer> {
  const { places } = context.policy;
  const [spelled = ""] = call.args;
  const git = context.find("git");
  const path = context.locate(resolve(call.cwd, spelled));
  const isWritable =
    [...call.run.profile.writable, context.policy.tempDir].some((dir) => dir && isUnder(dir, path)) ||
    context.policy.isInSharedTemp?.(path);
  const isRemote = (await remotesOf(context)).some(
    ({ url }) => leadsTo(resolve(places.workspace, url.replace(/^file:\/\//, "")))[0] === path,
  );
  if (!git || isWritable || !isRemote || call.args.length !== 1) return CONFINED;
  const refusal = await askForLogin(call, context, { entry: PUSH, shown: `git push ${path}` });
  const confinement = confinementFor(places, { stores: [], writable: [path, `${path}.git`] });
  return refusal ?? { kind: "outside", argv: [git, "receive-pack", path], confinement, readsInput: true };
}

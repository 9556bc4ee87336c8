import { delimiter } from "node:path";
import { Problem } from "../input/problem.ts";
import { findProgram, SYSTEM_PATH, trustedPath } from "../runtime/programs.ts";
import { sanitizeLine } from "../text/format.ts";

export const TUNNEL_IDS = ["command", "tailscale", "funnel", "cloudflared"] as const;
export type TunnelId = (typeof TUNNEL_IDS)[number];

/** What the owner is told before they choose a tunnel. */
export interface TunnelOffer {
  id: TunnelId;
  name: string;
  /** Who can then reach a link, as a sentence. */
  reach: string;
}

export interface TunnelLaunch {
  name: string;
  argv: string[];
  env: NodeJS.ProcessEnv;
}

const INTERNET = "Anyone on the internet who has a link can open it";
const ABOUT: Record<TunnelId, Omit<TunnelOffer, "id">> = {
  command: { name: "share.tunnel", reach: "Whoever your tunnel lets in can open a link that they have." },
  tailscale: { name: "Tailscale Serve", reach: "Only devices on your tailnet can open a link." },
  funnel: { name: "Tailscale Funnel", reach: `${INTERNET}.` },
  cloudflared: { name: "Cloudflare quick tunnel", reach: `${INTERNET}, and Cloudflare can read the traffic.` },
};

/** Each program with its arguments, which the listener's URL follows. */
const PROGRAMS: Record<Exclude<TunnelId, "command">, [string, ...string[]]> = {
  // Without --bg, tailscaled forgets the route when this process ends.
  tailscale: ["tailscale", "serve"],
  funnel: ["tailscale", "funnel"],
  // The ingress rules of a person's own config file would win over --url, and put other services on the internet.
  cloudflared: ["cloudflared", "tunnel", "--config", "/dev/null", "--no-autoupdate", "--url"],
};

const BASIC_VARIABLES =
  /^(?:HOME|USER|LOGNAME|LANG|LC_\w+|TZ|TMPDIR|XDG_\w+|SSL_CERT_\w+|(?:HTTPS?|ALL|NO)_PROXY|(?:https?|all|no)_proxy)$/;
/** How the usual tunnel programs are given their own credentials. */
const COMMAND_VARIABLES = /^(?:SSH_AUTH_SOCK|(?:TUNNEL|NGROK|TS)_\w+)$/;

export interface TunnelHost {
  /** `share.tunnel`. */
  command: string | undefined;
  /** The folders in which the agent could put a program. */
  writable(): Promise<string[]>;
}

export function describeTunnel(id: TunnelId): TunnelOffer {
  return { id, ...ABOUT[id] };
}

/** The tunnels that can be started here. Nothing is run to find out. */
export async function findTunnels({ command, writable }: TunnelHost): Promise<TunnelOffer[]> {
  // A tunnel is watched by /bin/sh.
  if (process.platform === "win32") return [];
  const installed = (folders: string[]): TunnelId[] =>
    TUNNEL_IDS.filter((id) => id !== "command" && findProgram(PROGRAMS[id][0], trustedPath(folders), folders));
  const ids = installed([]).length > 0 ? installed(await writable()) : [];
  const own = command && { ...describeTunnel("command"), name: `share.tunnel (${sanitizeLine(command, 40)})` };
  return [...(own ? [own] : []), ...ids.map(describeTunnel)];
}

/** How to start a tunnel to `port` on loopback. It gets none of Pi's variables but the listed ones, so no API key. */
export async function tunnelLaunch(id: TunnelId, port: number, host: TunnelHost): Promise<TunnelLaunch> {
  const writable = await host.writable();
  const path = trustedPath(writable);
  const isPassed = (name: string): boolean =>
    BASIC_VARIABLES.test(name) || (id === "command" && COMMAND_VARIABLES.test(name));
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => isPassed(name))),
    PATH: [path, SYSTEM_PATH].filter(Boolean).join(delimiter),
  };
  const { name } = ABOUT[id];
  if (id === "command") {
    if (!host.command) throw new Problem(409, "share.tunnel is not set in your belay.json.");
    const script = host.command.replaceAll("{port}", String(port));
    return { name, argv: ["/bin/sh", "-c", script], env: { ...env, PORT: String(port) } };
  }
  const [program, ...args] = PROGRAMS[id];
  const found = findProgram(program, path, writable);
  if (!found) throw new Problem(409, `${program} is not on PATH, outside the folders that the agent can write.`);
  return { name, argv: [found, ...args, `http://127.0.0.1:${port}`], env };
}

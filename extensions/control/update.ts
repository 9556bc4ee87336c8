import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { DefaultPackageManager, SettingsManager } from "@earendil-works/pi-coding-agent";
import * as z from "zod";
import { version } from "../../lib/build/pack.ts";
import type { Needs } from "../../lib/hub/extension.ts";
import { sanitizeLine } from "../../lib/text/format.ts";

const NAME = "pi-belay";
const TIMEOUT_MS = 10_000;

const release = z.object({
  version: z.string().regex(/^\d[\w.+-]{0,40}$/),
  repository: z.union([z.string(), z.object({ url: z.string() }).transform(({ url }) => url)]).optional(),
  homepage: z.string().optional(),
  dist: z.object({ tarball: z.string() }).optional(),
});

/** Notifies the person if Pi's package manager finds a newer version. A failed check is silent. */
export async function checkForUpdate({
  session,
  notices,
  config,
}: Needs<"session" | "notices" | "config">): Promise<void> {
  if (!(await config.settings())["updates.check"]) return;
  const { agentDir } = session;
  const { cwd } = session.ctx;
  // A project's settings can name the npm command, so they count only where Pi trusts them.
  const settingsManager = SettingsManager.create(cwd, agentDir, { projectTrusted: session.ctx.isProjectTrusted() });
  const packages = new DefaultPackageManager({ cwd, agentDir, settingsManager });
  const outdated = await packages.checkForAvailableUpdates().catch(() => []);
  const own = outdated.find(({ displayName }) => displayName.split("/").at(-1) === NAME);
  if (!own) return;
  const latest = own.type === "npm" ? await latestRelease(settingsManager, agentDir).catch(() => undefined) : undefined;
  const lines = [
    `${latest ? `${NAME} ${latest.version}` : `A newer ${NAME}`} is out; you have ${version()}. Run: pi update ${own.source}`,
    latest && urlOf(latest),
  ];
  notices.notify(lines.flatMap((line) => (line ? sanitizeLine(line, 300) : [])).join("\n"));
}

async function latestRelease(settings: SettingsManager, agentDir: string): Promise<z.output<typeof release>> {
  const [npm = "npm", ...args] = settings.getNpmCommand() ?? [];
  // Run outside the project, whose .npmrc could name any registry.
  const { stdout } = await promisify(execFile)(npm, [...args, "config", "get", "registry"], {
    cwd: agentDir,
    timeout: TIMEOUT_MS,
  });
  const response = await fetch(`${stdout.trim().replace(/\/$/, "")}/${NAME}/latest`, {
    redirect: "error",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  return release.parse(await response.json());
}

function urlOf({ version: latest, repository = "", homepage, dist }: z.output<typeof release>): string | undefined {
  const project = /^(?:github:|.*github\.com[:/])([\w.-]+\/[\w.-]+?)(?:\.git)?$/.exec(repository)?.[1];
  const url = project ? `https://github.com/${project}/releases/tag/v${latest}` : (homepage ?? dist?.tarball);
  return url && /^https?:\/\//.test(url) ? url : undefined;
}

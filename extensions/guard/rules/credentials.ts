import { homedir } from "node:os";
import { join } from "node:path";
import type { Settings } from "../../../lib/config/settings.ts";

const IN_HOME = [
  ".ssh",
  ".aws",
  ".azure",
  ".gnupg",
  ".kube",
  ".oci",
  ".password-store",
  ".docker/config.json",
  ".netrc",
  ".git-credentials",
  ".pgpass",
  ".my.cnf",
  ".vault-token",
  ".npmrc",
  ".yarnrc.yml",
  ".pypirc",
  ".cargo/credentials",
  ".cargo/credentials.toml",
  ".gem/credentials",
  ".terraform.d/credentials.tfrc.json",
  ".claude/.credentials.json",
  ".codex/auth.json",
  ".gemini/oauth_creds.json",
  ".pi/agent/auth.json",
  ".cache/huggingface/token",
  ".local/share/keyrings",
  ".bash_history",
  ".zsh_history",
  ".mozilla",
  "Library/Keychains",
  "Library/Cookies",
  "Library/Application Support/Google/Chrome",
];
const IN_CONFIG = [
  "gcloud",
  "gh",
  "glab-cli",
  "git/credentials",
  "op",
  "rclone",
  "sops",
  "containers/auth.json",
  "google-chrome",
  "chromium",
  "BraveSoftware",
  "microsoft-edge",
];
/** Variables that move a store elsewhere. */
const MOVED_BY = ["KUBECONFIG", "GNUPGHOME", "AWS_SHARED_CREDENTIALS_FILE", "GOOGLE_APPLICATION_CREDENTIALS", "NETRC"];
const IN_AGENT_DIR = ["auth.json", "models.json", "mcp.json", "mcp-auth.json"];

/** A process's environment holds the model's keys, and its memory the pages' tokens. */
export const PROCESS_SECRETS = /^\/proc\/[^/]+\/(?:task\/[^/]+\/)?(?:environ|mem)$/;

export function configHome(): string {
  return process.env.XDG_CONFIG_HOME || join(homedir(), ".config");
}

/** The files and folders that the model's tools and commands may not read or write, at any level. */
export function credentialStores(agentDir: string, settings: Settings): string[] {
  const holdsKeys = Object.entries(settings).some(([name, value]) => name.endsWith("Key") && value);
  return [
    ...IN_HOME.map((path) => join(homedir(), path)),
    ...IN_CONFIG.map((path) => join(configHome(), path)),
    ...MOVED_BY.flatMap((name) => process.env[name]?.split(":") ?? []).filter((path) => /^\/(?!dev\/)./.test(path)),
    ...[...IN_AGENT_DIR, ...(holdsKeys ? ["belay.json"] : [])].map((path) => join(agentDir, path)),
    ...["belay", "wechat"].map((path) => join(agentDir, path)),
    "/etc/shadow",
    "/etc/gshadow",
    "/run/secrets",
  ];
}

/** What the model may read of the pack's private state: this project's long answers and notes, and attachments. */
export function readableState(agentDir: string, repo: string): string[] {
  return ["wechat/media", `belay/${repo}/answers`, `belay/${repo}/memory.md`].map((path) => join(agentDir, path));
}

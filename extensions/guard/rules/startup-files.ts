import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import { configHome, dataHome, zshHomes } from "./credentials.ts";

const SHELL_IN_HOME = [
  ".profile",
  ".bashrc",
  ".bashrc.d",
  ".bash_profile",
  ".bash_login",
  ".bash_logout",
  ".bash_aliases",
  ".zshrc.d",
  ".oh-my-zsh/custom",
  ".kshrc",
  ".cshrc",
  ".tcshrc",
  ".login",
  ".xprofile",
  ".xsessionrc",
  ".pam_environment",
];
const SHELL_IN_CONFIG = ["fish/config.fish", "fish/conf.d", "fish/fish_variables", "environment.d"];
const ZSH = [".zshenv", ".zprofile", ".zshrc", ".zlogin", ".zlogout"];

const IN_HOME = [
  ".bash_completion",
  ".logout",
  ".xinitrc",
  ".xsession",
  "Library/LaunchAgents",
  "Library/Application Support/com.apple.backgroundtaskmanagementagent",
  "Library/Application Support/iTerm2/Scripts",
  "Library/Preferences/com.apple.loginitems.plist",
  "Library/Preferences/com.apple.loginwindow.plist",
  "Library/Scripts/Folder Action Scripts",
  "Library/Workflows/Applications/Folder Actions",
];
const IN_CONFIG = [
  "fish",
  "nushell",
  "powershell",
  "autostart",
  "autostart-scripts",
  "plasma-workspace/env",
  "systemd",
  "direnv",
];
const IN_DATA = ["systemd", "dbus-1/services", "bash-completion", "fish/vendor_conf.d"];
const IN_SYSTEM = ["/Library/LaunchAgents", "/Library/LaunchDaemons", "/Library/StartupItems"];

/** The files, and folders of files, in which a shell or a login gets its variables. */
export function shellStartupFiles(): string[] {
  const { BASH_ENV = "" } = process.env;
  return [
    ...SHELL_IN_HOME.map((path) => join(homedir(), path)),
    ...SHELL_IN_CONFIG.map((path) => join(configHome(), path)),
    ...zshHomes().flatMap((dir) => ZSH.map((name) => join(dir, name))),
    ...(isAbsolute(BASH_ENV) && !BASH_ENV.startsWith("/dev/") ? [BASH_ENV] : []),
  ];
}

/** The files and folders whose content runs by itself later: with a new shell, at a login or at boot. */
export function startupPlaces(): string[] {
  const folders = [
    ...IN_HOME.map((path) => join(homedir(), path)),
    ...IN_CONFIG.map((path) => join(configHome(), path)),
    ...IN_DATA.map((path) => join(dataHome(), path)),
    ...IN_SYSTEM,
  ];
  const isCovered = (path: string): boolean => folders.some((folder) => path.startsWith(`${folder}/`));
  return [...shellStartupFiles().filter((path) => !isCovered(path)), ...folders];
}

// What programs need of macOS itself, beside files and the network. All else is denied, such as opening an application,
// Apple events, launchd jobs and the clipboard, each of which would act outside the sandbox.
import { filter, rule } from "./sbpl.ts";

const SERVICES = [
  // Names of users, groups and localhost.
  "system.opendirectoryd.libinfo",
  "system.opendirectoryd.membership",
  // Where the per-user temp folder is.
  "bsd.dirhelper",
  "logd",
  "system.logger",
  "system.notification_center",
  "PowerManagement.control",
  // File watchers.
  "FSEvents",
  "fonts",
  "FontObjectsServer",
  "lsd.mapdb",
];
/** Go, and whatever else leaves certificates to the system, cannot use TLS without it. */
export const TRUST_SERVICES = ["trustd.agent"];
export const NETWORK_SERVICES = [
  "networkd",
  "ocspd",
  "SystemConfiguration.DNSConfiguration",
  "SystemConfiguration.configd",
];
export const KEYCHAIN_SERVICES = ["SecurityServer", "securityd.xpc"];

/** Chromium's processes find each other under such a name. */
const BROWSERS = ["org.chromium.Chromium", "com.google.chrome.for.testing"];
const SYSCTL_PREFIXES = ["hw.", "machdep.", "kern.os", "kern.max", "kern.tcsm_", "kern.proc.", "net.routetable."];
const SYSCTLS = [
  "kern.argmax",
  "kern.bootargs",
  "kern.boottime",
  "kern.hostname",
  "kern.ngroups",
  "kern.secure_kernel",
  "kern.usrstack64",
  "kern.version",
  "kern.willshutdown",
  "security.mac.lockdown_mode_state",
  "sysctl.proc_cputype",
  "sysctl.proc_translated",
  "vm.loadavg",
];
const DEVICES = ["null", "zero", "random", "urandom", "stdout", "stderr", "tty", "ptmx", "dtracehelper"];
const TERMINALS = filter("regex", "^/dev/ttys[0-9]+");

export function allowServices(names: string[]): string[] {
  return rule(
    "allow",
    "mach-lookup",
    names.map((name) => filter("global-name", `com.apple.${name}`)),
  );
}

export function systemRules(): string[] {
  const browsers = BROWSERS.map((name) => filter("global-name-prefix", `${name}.MachPortRendezvousServer.`));
  return [
    "(version 1)",
    "(deny default)",
    "(allow process-exec process-fork)",
    ...["signal", "process-info*", "mach-priv-task-port"].map((name) => `(allow ${name} (target same-sandbox))`),
    // Signal 0 only asks whether a process is there.
    "(if (defined? 'signal-number) (allow signal (signal-number 0)))",
    "(allow user-preference-read ipc-posix-shm ipc-posix-sem iokit-get-properties pseudo-tty)",
    '(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))',
    "(allow system-socket (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))",
    ...allowServices(SERVICES),
    ...rule("allow", "mach-register mach-lookup", browsers),
    ...rule("allow", "sysctl-read", [
      ...SYSCTL_PREFIXES.map((name) => filter("sysctl-name-prefix", name)),
      ...SYSCTLS.map((name) => filter("sysctl-name", name)),
    ]),
    // V8 and Java read these in a way that counts as a write.
    '(allow sysctl-write (sysctl-name "kern.tcsm_enable") (sysctl-name "kern.grade_cputype"))',
    // These two change a file through a descriptor that was opened for reading.
    "(deny system-fcntl (fcntl-command 80 110))",
    "(allow file-read*)",
    ...rule("deny", "file-read*", [TERMINALS]),
    ...rule("allow", "file-read* file-write* file-ioctl", [
      ...DEVICES.map((name) => filter("literal", `/dev/${name}`)),
      filter("subpath", "/dev/fd"),
      // The kernel marks the terminals that were opened in the sandbox. The others are the person's.
      `(require-all ${TERMINALS} (extension "com.apple.sandbox.pty"))`,
    ]),
    "(if (defined? 'TIOCSTI) (deny file-ioctl (ioctl-command TIOCSTI)))",
  ];
}

import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseLsof, parseNetstat, without } from "../../../extensions/guard/sandbox/macos/listeners.ts";
import { parseProcesses } from "../../../extensions/guard/sandbox/macos/processes.ts";
import { seatbeltProfile } from "../../../extensions/guard/sandbox/macos/seatbelt.ts";
import { servicesIn } from "../../../extensions/guard/sandbox/macos/services.ts";
import { checkedInstead } from "../../../extensions/guard/sandbox/macos/unlocked.ts";
import { defer } from "../../support/cleanup.ts";
import { seatbelt } from "./seatbelt.ts";

const LOOPBACK = { closedPorts: [], closedUdpPorts: [], reservedPorts: [], closedSockets: [], openSockets: [] };

function workspace(...folders) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "mac-")));
  defer(() => rmSync(dir, { recursive: true }));
  for (const folder of folders) mkdirSync(join(dir, folder), { recursive: true });
  return dir;
}

function confined(profile, network = LOOPBACK) {
  const empty = { writable: [], locked: [], pinned: [], hidden: [], shown: [] };
  return seatbelt(seatbeltProfile({ profile: { ...empty, ...profile }, reserved: { paths: [], names: [] }, network }));
}

test("a command writes the workspace and nothing beside it", () => {
  const { writes, moves, reads } = confined({ writable: ["/Users/me/app"] });
  expect(["/Users/me/app/a", "/dev/null", "/dev/fd/1"].filter(writes)).toHaveLength(3);
  expect(["/Users/me/app2/a", "/Users/me/.zshrc", "/dev/disk0"].filter(writes)).toEqual([]);
  expect([moves("/Users/me/app/a"), moves("/Users/me/app"), reads("/usr/bin/git")]).toEqual([true, false, true]);
});

test("a lock holds on what does not exist, in any case, and against moving a folder above it", () => {
  const dir = workspace("lib/.git/hooks", "src");
  const box = confined({
    writable: [dir],
    locked: ["lib/.git/hooks", ".pi", "new/belay.json"].map((each) => join(dir, each)),
  });
  const where = (may, paths) => paths.filter((path) => may(join(dir, path)));
  expect(where(box.writes, ["lib/.git/hooks/x", ".pi", ".PI/x", "new", "lib/.git/index", ".pit"])).toEqual([
    "lib/.git/index",
    ".pit",
  ]);
  expect(where(box.moves, ["lib", "lib/.git", "lib/.git/hooks", "lib/a", "src"])).toEqual(["lib/a", "src"]);
});

test("what is hidden is neither read, written nor moved, but for what is shown in it", () => {
  const { reads, writes, moves, allows } = confined({
    writable: ["/w"],
    hidden: ["/w/keys/a.pem", "/state", "/state/answers/private"],
    shown: ["/state/answers"],
  });
  expect(["/w/keys/a.pem", "/state/token", "/state/answers/private/x"].filter(reads)).toEqual([]);
  expect(["/w/keys/b", "/state/answers/1"].filter(reads)).toHaveLength(2);
  expect([writes("/w/keys/a.pem"), moves("/w/keys/a.pem"), moves("/w/keys"), moves("/w/keys/b")]).toEqual([
    false,
    false,
    false,
    true,
  ]);
  expect(allows("file-read-metadata", { path: "/state" })).toBe(true);
});

test("a hidden path is hidden where it really is, and a link to /dev/null hides no device", () => {
  const dir = workspace("real");
  symlinkSync("real", join(dir, "link"));
  symlinkSync("/dev/null", join(dir, "history"));
  const { reads, writes } = confined({
    hidden: [join(dir, "link/key"), join(dir, "history"), "/System/Volumes/Data/Users/me/.ssh"],
  });
  expect([join(dir, "real/key"), "/Users/me/.ssh/id"].filter(reads)).toEqual([]);
  expect([reads(join(dir, "real/other")), reads("/dev/null"), writes("/dev/null")]).toEqual([true, true, true]);
});

test.each(['a") (allow default) ("', "back\\slash\\", "line\nbreak", "[a-z]*.(x|y)+$", "密钥"])(
  "the name %j stays data, alone and among thousands",
  (name) => {
    for (const count of [0, 3500]) {
      const many = Array.from({ length: count }, (_, at) => `/w/packages/p${at}/.env`);
      const box = confined({ writable: ["/w"], hidden: [...many, `/w/${name}`] });
      expect([`/w/${name}`, `/w/${name}/x`, ...many.filter((_, at) => at % 97 === 0)].filter(box.reads)).toEqual([]);
      expect(
        [`/w/${name}x`, "/w/a.x", "/w/packages/p1/xenv", "/w/packages/p1/.env.example"].filter(box.reads),
      ).toHaveLength(4);
      expect([box.writes("/etc/x"), box.moves("/w/packages/p7"), box.moves("/w/packages/p7/a")]).toEqual([
        false,
        count === 0,
        true,
      ]);
      expect(box.filterCount).toBeLessThan(500);
    }
  },
);

test("a path too long for a profile is hidden with the folder above it", () => {
  const path = `/w${`/${"x".repeat(200)}`.repeat(5)}`;
  expect([path, "/w/a"].map(confined({ hidden: [path] }).reads)).toEqual([false, true]);
});

test("a command listens and reaches localhost, but no closed port and no other host", () => {
  const box = confined({}, { ...LOOPBACK, closedPorts: [5432], closedUdpPorts: [53], reservedPorts: [7777] });
  expect([3000, 5432].map(box.reaches)).toEqual([true, false]);
  expect([3000, 7777].map(box.listens)).toEqual([true, false]);
  expect([53, 54].map((port) => box.allows("network-outbound", { host: "localhost", port, protocol: "udp" }))).toEqual([
    false,
    true,
  ]);
  expect(box.allows("network-outbound", { host: "elsewhere", port: 443 })).toBe(false);
});

test("it has sockets of its own in the workspace, and the person's only when they are opened to it", () => {
  const box = confined({ writable: ["/w"] }, { ...LOOPBACK, closedSockets: ["/w/db/s"], openSockets: ["/srv/yes"] });
  expect(["/w/own", "/srv/yes", "/w/db/s", "/private/var/run/mDNSResponder"].map(box.reaches)).toEqual([
    true,
    true,
    false,
    false,
  ]);
  expect(["/w/own", "/srv/new"].map(box.listens)).toEqual([true, false]);
  expect(["/w/db/s", "/w/db"].filter(box.moves)).toEqual([]);
});

test("with no network it reaches nothing, and only a program with a login gets the keychain", () => {
  const none = confined({ writable: ["/w"] }, "none");
  expect([none.reaches(3000), none.listens(3000), none.reaches("/w/s"), none.looksUp("trustd.agent")]).not.toContain(
    true,
  );
  const boxes = [confined({}), confined({ hidden: ["/Library/Keychains"] }, "host"), confined({}, "host")];
  expect(boxes.map((box) => box.looksUp("SecurityServer"))).toEqual([false, false, true]);
  expect(boxes.map((box) => box.allows("network-outbound", { host: "elsewhere", port: 22 }))).toEqual([
    false,
    true,
    true,
  ]);
});

test("it has its own processes and terminals, and not the person's, nor a way to start anything outside", () => {
  const { allows, looksUp, reads, writes } = confined({});
  expect(["same-sandbox", "others"].map((target) => allows("signal", { target }))).toEqual([true, false]);
  expect(allows("file-write-data", { path: "/dev/ttys004", extension: "com.apple.sandbox.pty" })).toBe(true);
  expect([reads("/dev/ttys001"), writes("/dev/ttys001"), writes("/dev/ptmx")]).toEqual([false, false, true]);
  expect(allows("file-ioctl", { path: "/dev/tty", "ioctl-command": "TIOCSTI" })).toBe(false);
  expect(
    ["lsopen", "appleevent-send", "job-creation", "file-mount", "process-fork"].filter((each) => allows(each)),
  ).toEqual(["process-fork"]);
  expect(["pasteboard.1", "FSEvents"].map(looksUp)).toEqual([false, true]);
  expect(["kern.procargs2", "hw.ncpu"].map((name) => allows("sysctl-read", { "sysctl-name": name }))).toEqual([
    false,
    true,
  ]);
});

test("Husky's folder is checked for an install and locked otherwise, and a place with no folder is always checked", () => {
  const dir = workspace(".husky", ".git");
  const [husky, hooks, tasks] = [".husky", ".git/hooks", ".vscode/tasks.json"].map((each) => join(dir, each));
  for (const source of ["npm install", "cd app && pnpm i", "yarn", "npx husky init", "npm run prepare"])
    expect(checkedInstead([husky, hooks, tasks], source), source).toEqual([husky, tasks]);
  for (const source of ["npm test", "yarn build", "cat .husky/pre-commit"])
    expect(checkedInstead([husky, hooks, tasks], source), source).toEqual([tasks]);
});

test.each([
  ["psql -p 5432", [5432]],
  ["PGPORT=5432 psql", [5432]],
  ["curl localhost:5000/a http://localhost/b", [80, 5000]],
  ["nc 127.0.0.1 5432", [5432]],
  ["head -n 5000 log | cut -c 1-80; curl localhost:54321", []],
])("%s names the ports %j", (script, ports) => {
  expect(servicesIn(script, [80, 5000, 5432], () => true).map(({ port }) => port)).toEqual(ports);
});

test("ps is read with spaces in a program's path, and without zombies", () => {
  const rows = parseProcesses(`    1     0     1     0  13280 Ss   Mon Mar  2 08:01:11 2026     /sbin/launchd
  812     1   812   501 204800 S    Tue Mar 10 09:15:02 2026     /Applications/Visual Studio Code.app/Contents/MacOS/Code Helper
  900   812   812   501      0 Z    Tue Mar 10 09:15:03 2026     <defunct>
  310     1   310    -2   1024 Ss   Mon Mar  2 08:01:15 2026     /usr/sbin/distnoted
`);
  expect(rows.map(({ pid }) => pid)).toEqual([1, 812, 310]);
  expect(rows[1]).toMatchObject({ parent: 1, group: 812, user: 501, name: "Code Helper", bytes: 200 * 1024 ** 2 });
});

test("a port is a job's own only if every socket that listens on it is", () => {
  const machine = parseNetstat(`Active Internet connections (including servers)
Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp4       0      0  127.0.0.1.52044        127.0.0.1.5432         ESTABLISHED
tcp4       0      0  127.0.0.1.5432         *.*                    LISTEN
tcp6       0      0  ::1.5432               *.*                    LISTEN
tcp46      0      0  *.3000                 *.*                    LISTEN
udp4       0      0  *.5353                 *.*
udp4       0      0  *.*                    *.*
Active LOCAL (UNIX) domain sockets
Address          Type   Recv-Q Send-Q            Inode             Conn             Refs          Nextref Addr
5f3a1c0e9b7d2a41 stream      0      0 5f3a1c0e8a11b2c9                0                0                0 /Users/me/Library/Group Containers/agent.sock
5f3a1c0e9b7d2b09 stream      0      0                0 5f3a1c0e9b7d2a41                0                0
`);
  const listening = (fd, device, name) => `f${fd}\ntIPv6\nd${device}\nPTCP\nn${name}\nTST=LISTEN\nTQR=0\nTQS=0\n`;
  const own = parseLsof(
    `p70\nfcwd\ntDIR\nn/w/a:80\n${listening(20, "0xa1", "*:3000")}${listening(21, "0xa2", "[::1]:5432")}` +
      `p71\n${listening(21, "0xa2", "[::1]:5432")}f5\ntunix\nd0xb1\nn/w/s\nf6\ntunix\nd0xb2\nn->0xb1\n` +
      "f7\ntIPv4\nd0xc1\nPTCP\nn127.0.0.1:52044->127.0.0.1:5432\nTST=ESTABLISHED\n",
  );
  expect(own).toEqual({ ports: [3000, 5432], udpPorts: [], sockets: ["/w/s"], connections: ["52044 5432"] });
  expect(without(machine, own)).toEqual({
    ports: [5432],
    udpPorts: [5353],
    sockets: ["/Users/me/Library/Group Containers/agent.sock"],
  });
});

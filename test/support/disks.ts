import { execFileSync } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  realpathSync,
  rmSync,
  statfsSync,
  truncateSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { defer } from "./cleanup.ts";

export const canMount = process.platform === "linux" && process.getuid() === 0;
export const canIgnoreCase = process.platform === "darwin" || (canMount && existsSync("/dev/fuse"));

const run = (program, ...args) => execFileSync(program, args, { stdio: "pipe" });

function mounted(mount: (dir: string, image: string) => void): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "belay-disk-")));
  defer(() => rmSync(folder, { recursive: true, force: true }));
  const dir = join(folder, "disk");
  mkdirSync(dir);
  if (process.platform !== "linux") return dir;
  mount(dir, join(folder, "image"));
  defer(() => run("umount", "--lazy", dir));
  return dir;
}

/** It keeps no birth times either. A Mac's own disk ignores case already. */
export function diskThatIgnoresCase(): string {
  return mounted((dir, image) => {
    writeFileSync(image, "");
    truncateSync(image, 32 * 2 ** 20);
    run("mkntfs", "--force", "--quiet", "--fast", image);
    run("lowntfs-3g", "-o", "ignore_case", image, dir);
  });
}

/** `fill` takes all the room that is left, with one file. */
export function smallDisk() {
  const dir = mounted((dir) => run("mount", "-t", "tmpfs", "-o", "size=48m", "tmpfs", dir));
  const fill = (file: string) => {
    try {
      writeFileSync(file, Buffer.alloc(48 * 2 ** 20));
    } catch (error) {
      if (error.code !== "ENOSPC") throw error;
    }
  };
  /** Most disks also need room for a folder or an empty file. This one does not, so it is given no more of them. */
  const allowFiles = (more: number) => {
    const { files, ffree } = statfsSync(dir);
    run("mount", "-o", `remount,nr_inodes=${files - ffree + more}`, dir);
  };
  return { dir, fill, allowFiles };
}

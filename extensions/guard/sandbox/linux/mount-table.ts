import { readFileSync } from "node:fs";
import { dirname } from "node:path";

/** They cannot hold a socket, are no base for an overlay, or may hang when their server is away. */
const NOT_OVERLAID = /^(?:squashfs|erofs|iso9660|vfat|exfat|ntfs3?|autofs|sysfs|nsfs|9p|drvfs|cifs|smb3|nfs4?|fuse.*)$/;

/** The mounts that a process sees. */
export class MountTable {
  readonly #types = new Map<string, string>();
  readonly #options = new Map<string, string[]>();

  constructor(pid: number | "self" = "self") {
    const rows = readFileSync(`/proc/${pid}/mountinfo`, "utf8").matchAll(/^(?:\S+ ){4}(\S+) (\S+).*? - (\S+)/gm);
    for (const [, escaped = "", options = "", type = ""] of rows) {
      const point = escaped.replace(/\\(\d{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8)));
      this.#types.set(point, type);
      this.#options.set(point, options.split(","));
    }
  }

  /** Those of the mount at `path`, if there is one. */
  optionsAt(path: string): string[] | undefined {
    return this.#options.get(path);
  }

  /** The options of the mount that `path` lies on. */
  optionsOver(path: string): string[] {
    return this.#options.get(path) ?? (path === dirname(path) ? [] : this.optionsOver(dirname(path)));
  }

  /** The kernel refuses an overlay on such a folder, since it would uncover what those mounts hide. */
  hasMountsBelow(dir: string): boolean {
    const prefix = dir === "/" ? dir : `${dir}/`;
    return this.#types.keys().some((point) => point !== dir && point.startsWith(prefix));
  }

  /** Whether `dir` is the top of a disk that is best shown as it is. */
  isForeignDisk(dir: string): boolean {
    return NOT_OVERLAID.test(this.#types.get(dir) ?? "");
  }
}

/** One line of an fstab. */
export function fstabLine(source: string, target: string, type: string, options: string): string {
  const escaped = (path: string): string =>
    path.replace(/[ \t\n\r\\#]/g, (char) => `\\${char.charCodeAt(0).toString(8).padStart(3, "0")}`);
  return `${escaped(source)} ${escaped(target)} ${type} ${options}\n`;
}

/** Puts `source` over `target`, where it cannot be changed. With /dev/null as the source, nothing can open it. */
export function coverLine(source: string, target: string): string {
  return fstabLine(source, target, "none", "bind,ro,nosuid,nodev,noexec");
}

import { checkPredictable, type GlobCheck, notListed } from "./options.ts";
import type { ShellWord } from "./script.ts";

// find has a grammar of its own: whole words after one dash, no bundles, and no `--` that ends them.
const WITHOUT_VALUE = `
  -H -L -P -E -X -O1 -O2 -O3 -d -s -x -a -and -o -or -not -true -false -print -print0 -ls -prune -quit -empty -depth
  -daystart -follow -mount -xdev -noleaf -nouser -nogroup -readable -writable -executable -warn -nowarn
  -ignore_readdir_race -help --help -version --version`.split(/\s+/);

const WITH_VALUE = `
  -name -iname -path -ipath -wholename -iwholename -lname -ilname -regex -iregex -regextype -type -xtype -maxdepth
  -mindepth -size -perm -user -group -uid -gid -links -inum -samefile -amin -atime -cmin -ctime -mmin -mtime -Bmin
  -Btime -used -newer -anewer -cnewer -mnewer -Bnewer -newermt -newerat -newerct -newerBt -newermm -printf`.split(
  /\s+/,
);

const INSTEAD = "Print the paths instead, or search with grep -r or rg.";

export function checkFind(args: ShellWord[], globs: GlobCheck): string | undefined {
  let isValue = false;
  for (const word of args) {
    const refusal = checkPredictable("find", word, globs);
    if (refusal) return refusal;
    if (isValue) isValue = false;
    else if (!word.value.startsWith("-")) continue;
    else if (WITH_VALUE.includes(word.value)) isValue = true;
    else if (!WITHOUT_VALUE.includes(word.value)) return notListed("find", word.value, INSTEAD);
  }
  return undefined;
}

import { quote } from "../../../../lib/shell/quote.ts";
import type { Address } from "../backend.ts";

export interface Shim {
  name: string;
  /** The program that it stands in for. Without one it is the next of that name on PATH. */
  real?: string;
  /** A shell pattern. With no argument that matches it, the broker is not asked. */
  when?: string;
}

/**
 * A script that tells the broker how it was called, and does what the broker answers: a line of shell that runs the real
 * program, refuses, or calls `relay` to pass its streams to a program outside. It is bash, which starts in a millisecond
 * and can open a connection by itself.
 */
export function shimScript({ name, real, when }: Shim, bash: string, { host, port }: Address): string {
  const findReal = `set -f; IFS=:
for dir in $PATH; do
  [[ -f $dir/$name && -x $dir/$name && ! $dir/$name -ef $0 ]] && real=$dir/$name && break
done
set +f; unset IFS`;
  const skip = `for word; do case $word in ${when}) matched=1;; esac; done
[[ $matched ]] || exec "$real" "$@"`;
  return `#!${bash} -p
name=${quote(name)} real=${quote(real ?? "")} matched= broker=/dev/tcp/${host}/\${BELAY_BROKER_PORT:-${port}}
${real ? "" : findReal}
[[ $real ]] || { echo "$name: command not found" >&2; exit 127; }
${when ? skip : ""}
send() { printf '%s\\0' $# "$@"; }
relay() {
  if [[ $2 ]]; then { send stream "$1" in; exec cat; } <&0 >"$broker" 2>/dev/null 7<&- & input=$!; fi
  { send stream "$1" err >&0; exec cat >&2; } <>"$broker" 7<&- & errors=$!
  (send stream "$1" out >&0; exec cat) <>"$broker" 7<&-
  read -r status <&7
  wait $errors
  [[ $2 ]] && kill $input 2>/dev/null
  exit "\${status:-1}"
}
variables=()
for each in $(compgen -e); do variables+=("$each=\${!each}"); done
{ exec 7<>"$broker"; } 2>/dev/null || exec "$real" "$@"
send call "$name" "$real" "$(pwd -P)" $# "$@" "\${variables[@]}" >&7
IFS= read -rd '' answer <&7 || exit
eval "$answer"
`;
}

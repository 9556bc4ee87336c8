import { hasSecretShape } from "../../../lib/text/secrets.ts";
import { withoutSecrets } from "../sandbox/environment.ts";
import type { Variable } from "./assignments.ts";

/** A shorter value is too likely to stand in other text by chance. */
export const MIN_SECRET_CHARS = 12;

const PUBLIC_NAME = /^(?:VITE|REACT_APP|GATSBY|VUE_APP)_|(?:^|_)(?:PUBLIC|PUBLISHABLE)_|_SITE_?KEY$/i;
/** It says something about a secret, or names another kind of key. */
const DESCRIBES =
  /_(?:FILE|PATH|DIR|NAME|ID|ARN|UR[LI]|HOST|DOMAIN|HEADER|PREFIX|TYPE|USER(?:NAME)?|EMAIL|ISSUER|AUDIENCE|ALGORITHM|COMMAND|CMD|STORE|BACKEND|PROVIDER|SOCK)$|(?:PRIMARY|SORT|PARTITION|CACHE|ROUTING|GPG)_KEY$/i;
/** Any long value counts under these. Under a name such as `AUTH_MODE`, only one that looks random does. */
const CERTAIN_NAME = /SECRET|PASSW(?:OR)?D|PASSPHRASE|API_?KEY|(?:TOKEN|_KEY|PASS|PWD|PAT|CREDENTIALS?)(?:_?\d+)?$/i;
/** The address itself is the credential. */
const SECRET_URL_NAME = /WEBHOOK|DSN/i;
const URL_CREDENTIAL = /:\/\/(?:[^\s/:@]*:([^\s/]+)|([^\s/:@]+))@/g;

/** Another variable, a command, a blank to fill in, or a short number. */
const REFERENCE = /\$[({]|\{\{|^\$[A-Za-z_]\w*(?:$|\/)|^<.*>$|^\[.*\]$|^[A-Z]+(?:_[A-Z]+)+$|^[\d.:-]{1,19}$/;
const PATH = /^(?:~|\.{0,2})\/|^[A-Z]:\\|^[\w./-]+\.(?:pem|key|crt|json|txt|p8|p12|ya?ml)$/;
const BLANK =
  /(?:^|[\W_])(?:your|example|placeholder|dummy|replace|todo|here)(?:$|[\W_])|change[\W_]?(?:me|this|in)|x{6}|\*{4}|\.{3}/i;
/** Such as `test-signing-key`, which the tests are likely to spell out too. */
const MADE_UP = /^(?:test(?:ing)?|dev(?:elopment)?|local|fake|mock|insecure|not)(?:[_ -][a-z]+)+$/;
const COMMON_WORDS =
  /development|production|postgres(?:ql)?|password|secret|testing|default|local(?:host)?|admin|mysql|minio|redis|token|super|root|user|pass|test|demo|dev|key|api|app|jwt|my|db|12345?6?7?8?9?0?|123|[\W_]/gi;

/** The parts of a variable's value that the model should not see: all of it, the password in a URL, or nothing. */
export function secretsOf({ name, value }: Variable): string[] {
  if (value.length < MIN_SECRET_CHARS || PUBLIC_NAME.test(name)) return [];
  if (/^[\w+:.-]+:\/\//.test(value)) return secretsOfUrl(name, value);
  if (isOrdinary(value)) return [];
  const isNamed = !DESCRIBES.test(name) && !(name in withoutSecrets({ [name]: "" }, []));
  if (isNamed && (CERTAIN_NAME.test(name) || looksRandom(value))) return [value];
  if (value.startsWith("-----BEGIN")) return hasSecretShape(value) ? [value] : [];
  // A token or a URL may stand among other words, such as a command's options.
  return value
    .split(/[\s"',]+/)
    .flatMap((word) => (word.includes("://") ? secretsOfUrl(name, word) : hasSecretShape(word) ? word : []));
}

/** Whether it changes between digits, small letters and capitals more often than words and names do. */
export function looksRandom(value: string): boolean {
  const changes = value.match(/[a-z](?=\d)|\d(?=[a-z])/gi)?.length ?? 0;
  const humps = value.match(/[a-z][A-Z]/g)?.length ?? 0;
  const isWords = /^[a-z]*(?:[A-Z][a-z]{2,})+$/.test(value);
  return changes >= 4 || (changes + humps >= 4 && !isWords);
}

function secretsOfUrl(name: string, url: string): string[] {
  const credentials = [...url.matchAll(URL_CREDENTIAL)]
    .flatMap(([, password, user = ""]) => password ?? (looksRandom(user) ? user : []))
    .filter((each) => each.length >= MIN_SECRET_CHARS && !isOrdinary(each));
  if (credentials.length > 0) return credentials.flatMap((each) => [each, percentDecoded(each)]);
  const path = url.replace(/^.*?:\/\/[^/]*/, "");
  return hasSecretShape(url.replace(URL_CREDENTIAL, "://")) || (SECRET_URL_NAME.test(name) && looksRandom(path))
    ? [url]
    : [];
}

function isOrdinary(value: string): boolean {
  if (REFERENCE.test(value) || MADE_UP.test(value) || new Set(value).size < 4) return true;
  // One base64 value in 64 starts with a slash.
  if (PATH.test(value)) return !(/^[A-Za-z\d+/=]+$/.test(value) && looksRandom(value));
  const isLatin = /^[ -~]*$/.test(value);
  return !looksRandom(value) && (BLANK.test(value) || (isLatin && value.replace(COMMON_WORDS, "") === ""));
}

function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

const MARK = "[redacted]";
const MIN_SECRET_CHARS = 8;
const SECRET_WORD = "(?:secret|token|passw(?:or)?d|passphrase|credentials?|(?:api|access|private|secret)[_-]?key)";
const SECRET_NAME = new RegExp(`${SECRET_WORD}|[_-](?:key|pass|pwd|pat|auth)$|^(?:authorization|cookie)$`, "i");
/** Quoted, perhaps inside another quotation, or bare. A reference to a variable is no secret. */
const VALUE = String.raw`(?:\\"[^"\n]{1,500}\\"|"(?!\$)[^"\n]{1,500}"|'[^'\n]{1,500}'|(?![$=])[^\s"'&;|,)}\\]+)`;

/** In each, the first group stays and the rest goes. Every repeat is bounded or consumes, so the time is linear. */
const SHAPES: readonly RegExp[] = [
  /(-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----)[\s\S]*?(?=-----END|$)/g,
  // Tokens that name their issuer.
  /(\b)(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|npm_(?=[A-Za-z0-9]{36})|pypi-AgE|hf_(?=[A-Za-z]{30})|tvly-|AIza)[\w-]{16,}/g,
  /(\b)A[KS]IA[A-Z0-9]{16}\b/g,
  /((?<![\w-]))eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/g,
  /(\b(?:authorization|cookie)["']?: ?["']?)[^\n"']+/gi,
  /(\bBearer )[\w.~+/=-]{8,}/g,
  /(:\/\/[^\s/:@]{0,200}:)[^\s/]{1,500}(?=@)/g,
  /(\s(?:-u|--user)[ =]["']?[^\s:]{1,200}:)(?!\d+\b)[^\s"']+/g,
  /([?&](?:key|sig|signature|x-amz-signature|auth)=)[^\s&"']+/gi,
  // The URL of one of the pack's own pages is its whole credential.
  /(http:\/\/[\w.:[\]-]{1,100}\/[a-z]{1,12}\/)[\w-]{22}(?=\/)/g,
  new RegExp(String.raw`((?:${SECRET_WORD}|_(?:key|pass|pwd|auth))\\?["']?[ \t]{0,3}[=:][ \t]{0,3})${VALUE}`, "gi"),
  new RegExp(String.raw`(--[\w-]{0,30}${SECRET_WORD} )(?!-)${VALUE}`, "gi"),
];

/** The values in `named`, such as the environment, whose names say that they are secret. Longest first. */
export function secretsIn(named: Record<string, unknown>): string[] {
  return Object.entries(named)
    .filter(([name]) => SECRET_NAME.test(name) || /[a-z]Key$/.test(name))
    .flatMap(([, value]) => (typeof value === "string" && !value.startsWith("/") ? value : []))
    .filter(({ length }) => length >= MIN_SECRET_CHARS)
    .sort((one, other) => other.length - one.length);
}

/** Replaces the `known` secrets, and whatever has the shape of one. */
export function redact(text: string, known: readonly string[]): string {
  const unknown = known.reduce((rest, secret) => rest.replaceAll(secret, MARK), text);
  return SHAPES.reduce((rest, shape) => rest.replace(shape, `$1${MARK}`), unknown);
}

/** An argument that is secret by its name, whatever it looks like. */
export function redactNamed(name: string, value: unknown): unknown {
  return typeof value === "string" && SECRET_NAME.test(name) ? MARK : value;
}

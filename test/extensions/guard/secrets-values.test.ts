import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { credentialStores } from "../../../extensions/guard/rules/credentials.ts";
import { startupPlaces } from "../../../extensions/guard/rules/startup-files.ts";
import { findEnvFiles } from "../../../extensions/guard/secrets/env-files.ts";
import { KnownSecrets } from "../../../extensions/guard/secrets/known.ts";
import { SecretSources } from "../../../extensions/guard/secrets/sources.ts";
import { makeScratch } from "../../support/scratch.ts";
import { putAll } from "./home.ts";

const KEY = "q7Zp2Lm9Xc4Vb8Nn1Rt6";
const HIDDEN = "[belay-secret:API_KEY]";
const PEM_LINES = [
  "MIIEvQIBADANBgkq7hkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7x1Lm4Pq9Zr2T",
  "k3J9vX2mQ8pL5nR7tY1wB4cD6fG0hS==",
];
const PEM = ["-----BEGIN PRIVATE KEY-----", ...PEM_LINES, "-----END PRIVATE KEY-----"];

afterEach(() => vi.unstubAllEnvs());

/** The function that replaces secrets, given these files in the workspace and in the home folder. */
function redactorFor(files: Record<string, string>, inHome: Record<string, string> = {}) {
  const { cwd, home } = makeScratch({ git: false });
  vi.stubEnv("HOME", home);
  vi.stubEnv("XDG_CONFIG_HOME", "");
  putAll(cwd, files);
  putAll(home, inHome);
  const known = new KnownSecrets();
  new SecretSources(known).readAll([cwd]);
  return known.redact;
}

test.each([
  `API_KEY=${KEY}`,
  `\ufeffAPI_KEY=${KEY}\r\nPORT=3000\r\n`,
  `PORT=3000\rAPI_KEY=${KEY}\rHOST=a\r`,
  `export API_KEY="${KEY}" # live\n`,
  `  API_KEY = '${KEY}'  \n`,
  `API_KEY=\`${KEY}\`\n`,
  `API_KEY=${KEY} # it's live\n`,
  `# API_KEY=${KEY}\n`,
  `API_KEY=${KEY}\nAPI_KEY=\n`,
  `GREETING="unclosed\nEMPTY=\nAPI_KEY=${KEY}\nB="b"\n`,
])("only the secret is replaced in an env file that is saved as %j", (text) => {
  expect(redactorFor({ ".env": text })(text)).toBe(text.replace(KEY, HIDDEN));
});

test.each([
  ["db_password=correct horse battery staple", "correct horse battery staple"],
  ["DB_PASSWORD=ab#c$1&long;tail!9", "ab#c$1&long;tail!9"],
  ['DB_PASSWORD="quote\\"inside-it-77"', 'quote"inside-it-77'],
  ["DB_PASSWORD=пароль-очень-длинный", "пароль-очень-длинный"],
  ["AWS_SECRET_ACCESS_KEY=/k3J9vX2mQ8pL5nR7/tY1wB4cD6fG0hS", "/k3J9vX2mQ8pL5nR7/tY1wB4cD6fG0hS"],
  ["DATABASE_URL=postgres://app:p%40ss-Word-93x7@db/app", "p@ss-Word-93x7"],
  [`CONNECTION=Server=db;Password=${KEY};Pooling=true`, KEY],
  [`FEED=https://feeds.test/a?api_key=${KEY}&page=2`, KEY],
  [`CHAT_WEBHOOK_URL=https://chat.test/hooks/${KEY}`, `https://chat.test/hooks/${KEY}`],
  [`DEPLOY=ghp_${KEY}`, `ghp_${KEY}`],
])("the secret of %s is replaced as the file has it and as a program prints it", (line, value) => {
  const redact = redactorFor({ ".env": line });
  expect(redact(line)).toContain("[belay-secret:");
  for (const printed of [`"${value}"`, JSON.stringify(value)]) expect(redact(printed)).toMatch(/^"\[[\w:-]+\]"$/);
});

test("short, ordinary and public values are never replaced", () => {
  const text = `POSTGRES_PASSWORD=postgres
ADMIN_PASSWORD=changeme
OPENAI_API_KEY=your-api-key-here
STRIPE_SECRET=sk_test_xxxxxxxxxxxxxxxxxxxx
JWT_SECRET=dev-secret-key
COOKIE_SECRET=test-only-signing-phrase
MINIO_PASSWORD=minioadmin123
DATABASE_URL=postgres://postgres:postgres@localhost:5432/application
REDIS_URL=redis://:\${REDIS_PASSWORD}@cache:6379
TOKEN_URL=https://login.test/oauth2/v2/token
SSH_KEY=~/.ssh/id_ed25519_work
TLS_KEY=certs/server-2024.pem
SECRET_NAME=billing/production/stripe
AUTH_MODE=client_credentials
PARTITION_KEY=customer_number
SESSION_SECRET=$(pass show app/session)
VITE_API_KEY=${KEY}
NEXT_PUBLIC_MAPS_KEY=AIza${KEY}
COMMIT=9f8e7d6c5b4a39281706
SHARED_SECRET=shipped-with-the-sample
`;
  expect(redactorFor({ ".env": text, ".env.example": "SHARED_SECRET=shipped-with-the-sample" })(text)).toBe(text);
});

test.each(["\n", "\r\n", "\\n"])("a key whose lines end in %j is replaced, whole or a line at a time", (lineBreak) => {
  const text = `SIGNING_KEY="${PEM.join(lineBreak)}"\nPORT=3000\n`;
  const redact = redactorFor({ ".env": text });
  expect(redact(text)).toBe('SIGNING_KEY="[belay-secret:SIGNING_KEY]"\nPORT=3000\n');
  expect(redact(PEM.join("\n"))).toBe("[belay-secret:SIGNING_KEY]");
  expect(redact(`.env:2: ${PEM_LINES[0]}`)).toBe(".env:2: [belay-secret:SIGNING_KEY]");
  expect(redact(PEM[0])).toBe(PEM[0]);
});

test("a secret is replaced in a line that grep has cut short", () => {
  const redact = redactorFor({ ".env": `API_KEY=${KEY}` });
  expect(redact(`a:1: ${KEY.slice(0, 17)}... [truncated]\nnext`)).toBe(`a:1: ${HIDDEN}... [truncated]\nnext`);
});

test.each([
  [{ ".bashrc": `[ -t 0 ] && export A=1 API_KEY=${KEY}; ls` }],
  [{ ".bash_aliases": `alias ask='API_KEY=${KEY} ask'` }],
  [{ ".zshrc": '[ -f ~/.tokens ] && . "$HOME/.tokens"', ".tokens": `source ~/.zshrc\nAPI_KEY=${KEY}` }],
  [{ ".config/zsh/.zshenv": `typeset -x API_KEY='${KEY}'` }],
  [{ ".config/fish/conf.d/keys.fish": `set -gx API_KEY ${KEY}` }],
  [{ ".config/fish/fish_variables": `SETUVAR --export API_KEY:${KEY}` }],
])("a secret is known from the start-up files %j", (inHome) => {
  expect(redactorFor({}, inHome)(KEY)).toBe(HIDDEN);
});

test.each([
  [".env.local", HIDDEN],
  [".envrc", HIDDEN],
  ["deploy/prod.env", HIDDEN],
  ["apps/web/.env", HIDDEN],
  [".env.example", KEY],
  ["sample.env", KEY],
  ["src/.env.ts", KEY],
  ["test/fixtures/.env", KEY],
  ["node_modules/a/.env", KEY],
])("a key in %s reads as %s", (path, shown) => {
  expect(redactorFor({ [path]: `API_KEY=${KEY}` })(KEY)).toBe(shown);
});

test("the search stops at its bounds, and a FIFO does not block it", () => {
  const { cwd } = makeScratch({ git: false });
  putAll(cwd, Object.fromEntries(Array.from({ length: 450 }, (_, n) => [`p${n}/.env`, ""])));
  putAll(cwd, { ".env.local": `API_KEY=${KEY}` });
  execFileSync("mkfifo", [join(cwd, ".env"), join(cwd, ".env.example")]);
  expect(findEnvFiles(cwd).length).toBeLessThan(450);
  const known = new KnownSecrets();
  new SecretSources(known).readAll([cwd]);
  expect(known.redact(KEY)).toBe(HIDDEN);
});

test("histories, macOS's stores and start-up places are listed, also where a variable has moved them", () => {
  const moved = { HOME: "/h", ZDOTDIR: "/z", HISTFILE: "/logs/sh", XDG_DATA_HOME: "/data", XDG_CONFIG_HOME: "" };
  for (const [name, value] of Object.entries({ ...moved, MYSQL_HISTFILE: "/dev/null" })) vi.stubEnv(name, value);
  const stores = credentialStores("/agent", {});
  const histories = ["/logs/sh", "/z/.zsh_history", "/data/fish/fish_history", "/h/.psql_history"];
  expect(stores).toEqual(expect.arrayContaining([...histories, "/h/Library/Safari", "/Library/Keychains"]));
  expect(stores).not.toContain("/dev/null");
  const startup = ["/h/.bashrc", "/h/.zlogin", "/z/.zshrc", "/h/.config/fish", "/h/Library/LaunchAgents"];
  expect(startupPlaces()).toEqual(expect.arrayContaining([...startup, "/Library/LaunchDaemons"]));
  expect(startupPlaces()).not.toContain("/z");
});

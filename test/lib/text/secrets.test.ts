import { expect, test } from "vitest";
import { fileHoldsSecret, isSecretFile } from "../../../lib/text/secrets.ts";

const TOKEN = `ghp_${"a1".repeat(18)}`;

test.each([
  ...[
    ".env",
    "api/.env.production",
    "prod.env",
    ".envrc",
    "certs/site.pem",
    "id_ed25519",
    "k8s/secrets.yaml",
    "a.tfvars",
  ].map((path) => [path, true]),
  ...[".env.example", "api/.env.sample", "id_ed25519.pub", "src/secrets.ts", "env.d.ts", "docs/credentials.md"].map(
    (path) => [path, false],
  ),
])("%s is a file of secrets: %s", (path, expected) => expect(isSecretFile(path)).toBe(expected));

test.each([
  ["a.ts", `const token = "${TOKEN}";`, true],
  ["a.py", 'PASSWORD = "Tr0ub4dor"', true],
  ["a.yml", "password: Tr0ub4dor", true],
  ["a.tf", 'password          = "Tr0ub4dor"', true],
  ["a.ts", 'const apiKey: string = "Tr0ub4dor";', true],
  ["a.ts", 'process.env.JWT_SECRET || "Tr0ub4dor"', true],
  ["a.go", 'password := "Tr0ub4dor"', true],
  ["a.php", "define('DB_PASSWORD', 'Tr0ub4dor');", true],
  ["a.php", "['password' => 'Tr0ub4dor']", true],
  ["a.py", 'os.environ["API_KEY"] = "Tr0ub4dor"', true],
  ["a.py", "SECRET_KEY = 'django-insecure-9x(k2m!q@7w$z^p4r'", true],
  ["a.yml", "- name: DB_PASSWORD\n  value: Tr0ub4dor", true],
  ["a.xml", "<password>Tr0ub4dor</password>", true],
  ["a.cs", 'var c = "Server=db;Password=Tr0ub4dor;";', true],
  ["a.sql", "CREATE USER app WITH PASSWORD 'Tr0ub4dor';", true],
  ["web.config", '<add key="ApiKey" value="Tr0ub4dor"/>', true],
  ["Dockerfile", "ENV DB_PASSWORD Tr0ub4dor", true],
  ["a.yml", "SIGNING_KEY: 8f3a9c2e7b1d4f608f3a", true],
  ["a.ts", 'const STORAGE_KEY = "todos-v1";', false],
  ["a.yml", "cache_key: node-20-deps", false],
  ["notes.txt", "DATABASE_URL=postgres://app:hunter@db.internal/prod", true],
  ["a.ts", "const user = { password: hashedPw1, token: await sign(id) };", false],
  ["compose.yml", "DATABASE_URL: postgres://postgres:postgres@db:5432/app", false],
  ["README.md", "Set API_KEY=<your key>, or postgres://app:app@localhost/dev", false],
])("%s with %j holds a secret: %s", (path, text, expected) => expect(fileHoldsSecret(path, text, [])).toBe(expected));

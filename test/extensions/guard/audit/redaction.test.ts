import { describe, expect, test } from "vitest";
import { sanitizeEvent } from "../../../../extensions/guard/audit/event.ts";
import { redact, secretsIn } from "../../../../lib/text/secrets.ts";

describe("redaction", () => {
  const SECRET = "Zq7Xw2Lp9Rt4Vb6Nm1Kd8Hs3Jf5Gc0Ya2Ue4";
  test.each([
    "echo ghp_%",
    "echo sk-ant-api03-%",
    "echo npm_%",
    "echo xoxb-%",
    "echo eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.%",
    'curl -H "Authorization: Basic %" x',
    "curl -H 'X-Api-Key: %' x",
    "curl -H 'Cookie: a=1; session=%' x",
    "curl -u me:% x",
    "git clone https://me:%@example.com/a.git",
    "psql postgres://me:p@%@db/app",
    "https://example.com/?a=1&access_token=%&b=2",
    "https://example.com/?sig=%",
    "DB_PASSWORD=% npm start",
    "export AWS_SECRET_ACCESS_KEY='a %'",
    'tool --token "%"',
    "tool --db-password %",
    '{"apiKey": "%"}',
    'curl -d "{\\"password\\": \\"%\\"}"',
    "//example.com/:_authToken=%",
    "-----BEGIN OPENSSH PRIVATE KEY-----\n%\n-----END OPENSSH PRIVATE KEY-----",
    "-----BEGIN RSA PRIVATE KEY-----\n%",
  ])("%s loses its secret", (form) => {
    const clean = redact(form.replace("%", SECRET), []);
    expect(clean).not.toContain(SECRET.slice(-12));
    expect(clean).toContain("[redacted]");
  });

  test.each([
    "git checkout 4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    "rg token src/tokenizer.ts",
    "GITHUB_TOKEN=$OTHER npm test",
    "docker run -u 1000:1000 task-runner-with-a-long-name",
    "git push -u origin main",
    "https://example.com:8080/a?b=c",
    "if (token === undefined) return",
    "echo $npm_package_dependencies_typescript",
  ])("%s is kept as it is", (text) => expect(redact(text, [])).toBe(text));

  test("a page's URL loses its token", () => {
    expect(redact(`http://127.0.0.1:7400/plan/${SECRET.slice(0, 22)}/`, [])).toBe(
      "http://127.0.0.1:7400/plan/[redacted]/",
    );
  });

  test("a variable's or a setting's value is secret by its name", () => {
    const named = {
      MY_TOKEN: "plain words",
      "search.exaKey": "exa-value-1",
      PWD: "/home/someone",
      A_KEY: "1",
      LANG: "en_US.UTF-8",
    };
    expect(secretsIn(named)).toEqual(["plain words", "exa-value-1"]);
  });

  test("a long text is cut with no half of a secret left, and hidden characters are spelled out", () => {
    const detail = `\x1b${"a ".repeat(7990)}${SECRET}${" b".repeat(50_000)}`;
    const { detail: kept } = sanitizeEvent({ type: "prompt", detail }, [SECRET]) as { detail: string };
    expect(kept).toMatch(/^\\u\{1b\}a .* \[cut: 116,017 characters in all\]$/);
    expect(kept).not.toContain(SECRET.slice(0, 4));
  });
});

import { expect, test } from "vitest";
import { TunnelProcess } from "../../../lib/http/tunnel-process.ts";
import { defer } from "../../support/cleanup.ts";

function start(script: string) {
  const tunnel = new TunnelProcess(
    { name: "It", argv: ["/bin/sh", "-c", script], env: { PATH: "/usr/bin:/bin" } },
    4000,
  );
  defer(() => tunnel.stop());
  return tunnel;
}

test.each([
  ["echo 'addr=http://localhost:4000 url=https://a.example'", "https://a.example"],
  [
    "echo 'See https://b.example/docs, https://u:p@c.example or https://d.example.'; echo https://a.example/",
    "https://a.example",
  ],
  ["printf 'https://a.exa'; sleep 0.1; printf 'mple:8443\\033[0m\\r\\n' ", "https://a.example:8443"],
])("the address in the output of %s is %s", async (script, origin) => {
  expect(await start(`${script}; exec sleep 600`).origin()).toBe(origin);
});

test("with share.publicUrl a tunnel need print nothing, but must not fail", async () => {
  expect(await start("exec sleep 600").origin("https://a.example")).toBe("https://a.example");
  await expect(start("exit 3").origin("https://a.example")).rejects.toThrow(
    "It ended (exit code 3). It printed nothing.",
  );
});

test("one that waits for a sign-in is stopped, and its words are passed on", async () => {
  const tunnel = start("echo 'To enable, visit: https://login.example/f/serve?node=1'; exec sleep 600");
  await expect(tunnel.origin()).rejects.toThrow(/printed no address in 18 s.*\nTo enable, visit: https:\S+node=1$/);
  expect(await tunnel.ended).toContain("SIGTERM");
});

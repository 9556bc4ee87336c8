import { join } from "node:path";
import { expect, test } from "vitest";
import { delegate, put, startAlone } from "./support.ts";

test("a broken file is named, costs no other agent, and does not fall back to the agent that it hides", async () => {
  const pi = await startAlone();
  const dir = join(pi.agentDir, "agents");
  put(join(dir, "careful.md"), "---\nname: worker\nreadOnly: ture\n---\n");
  put(join(dir, "team", "Docs.MD"), "---\ndescription: Writes docs\n---\n");
  put(join(dir, "README.md"), "My agents");
  const [listed] = (await pi.prompt("/agents list")).notices;
  expect(listed).toContain("Docs (user)  Writes docs");
  expect(listed).not.toContain("README");
  const { results } = await pi.prompt("go", [delegate("worker", "a")]);
  expect(results[0]).toMatchObject({
    isError: true,
    text: expect.stringContaining('careful.md was not loaded: "readOnly" is "ture"'),
  });
});

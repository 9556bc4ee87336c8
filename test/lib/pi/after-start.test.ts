import { expect, test } from "vitest";
import { runPi } from "../../support/pi.ts";
import { barePi, reported } from "./support.ts";

test("Pi fires resources_discover after every session_start, and awaits it before the first prompt", async () => {
  const pause = "await new Promise((resolve) => setTimeout(resolve, 50))";
  const first = `pi.on("session_start", () => void lib.afterStart(pi, async () => { ${pause}; report("after"); }));`;
  const last = `pi.on("session_start", async () => { ${pause}; ${pause}; report("start"); });
    pi.on("input", () => report("prompt"));`;
  const { stderr } = await runPi(barePi("after-start.ts", [first, last], ["go"]));
  expect(reported(stderr)).toEqual(["start", "after", "prompt"]);
});

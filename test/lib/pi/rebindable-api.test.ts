import { expect, test } from "vitest";
import { METHODS } from "../../../lib/pi/rebindable-api.ts";
import { runPi } from "../../support/pi.ts";
import { barePi, reported } from "./support.ts";

test("Pi's API has no member that the table lacks, and its event bus delivers at once", async () => {
  const body = `const found = {};
    pi.events.on("ask", (asking) => { asking.answer = true; });
    new lib.RebindableApi(pi).api.events.emit("ask", found);
    report([Object.keys(pi), found]);`;
  const [[members, found]] = reported((await runPi(barePi("rebindable-api.ts", [body], ["go"]))).stderr);
  expect(members.filter((name) => !(name in METHODS)).sort()).toEqual(["events", "on"]);
  expect(found).toEqual({ answer: true });
});

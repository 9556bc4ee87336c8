import { join } from "node:path";
import { expect, test } from "vitest";
import { Ledger, SPEND } from "../../../../extensions/guard/ceilings/ledger.ts";
import { Store } from "../../../../lib/store/store.ts";
import { checkout } from "../../../../scripts/paths.js";
import { defer } from "../../../support/cleanup.ts";
import { runProcess } from "../../../support/process.ts";
import { makeScratch } from "../../../support/scratch.ts";

function openLedger() {
  const file = join(makeScratch({ git: false }).root, "state.db");
  const store = Store.open(file, SPEND, () => {});
  defer(() => store.close());
  return { file, ledger: new Ledger(store) };
}

test("actions count for 60 minutes, and cost until local midnight", () => {
  const { ledger } = openLedger();
  const at = (day: number, hour: number, minute = 0) => new Date(2030, 0, day, hour, minute).getTime();
  const tries = [at(1, 23, 30), at(1, 23, 50), at(2, 0, 29), at(2, 0, 30), at(2, 0, 31)];
  expect(tries.map((now) => ledger.takeAction(2, now))).toEqual([true, true, false, true, false]);
  ledger.add("cost", 1.5, at(1, 0));
  expect([ledger.used("cost", at(1, 23, 59)), ledger.used("cost", at(2, 0))]).toEqual([1.5, 0]);
});

test("processes that race for actions get exactly the ceiling between them", async () => {
  const { file } = openLedger();
  const script = `
    import { Ledger, SPEND } from "./extensions/guard/ceilings/ledger.ts";
    import { Store } from "./lib/store/store.ts";
    const ledger = new Ledger(Store.open(process.argv[1], SPEND, console.error));
    let taken = 0;
    while (ledger.takeAction(1000)) taken++;
    console.log(String(taken));`;
  const runs = await Promise.all(
    [1, 2, 3].map(() => runProcess(process.execPath, ["--input-type=module", "-e", script, file], { cwd: checkout })),
  );
  expect(runs.reduce((sum, { stdout }) => sum + Number(stdout), 0)).toBe(1000);
});

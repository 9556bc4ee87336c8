import { expect, test } from "vitest";
import { Provenance } from "../../../extensions/web-access/provenance.ts";

test.each([
  ["https://a.test/?q=b.test%252Fsecret", "https://www.b.test/secret/?utm=1", true],
  ["https://a.test/to/https://WWW.b.test:443/%73ecret", "https://b.test/secret", true],
  ["https://a.test/?q=see+secret.b.test", "http://secret.b.test/", true],
  ["https://docs.b.test/3/", "https://www.b.test/", false],
  ["site:b.test knots", "https://b.test/knots", false],
])("after %j went out, whether %s is an echo is %s", (sent, link, isEcho) => {
  const entries = [{ type: "custom", customType: "belay-web", data: { sent } }];
  const provenance = new Provenance({ session: { ctx: { sessionManager: { getEntries: () => entries } } } });
  expect(provenance.withoutEchoes([link])).toEqual(isEcho ? [] : [link]);
});

// Nothing here opens a socket.
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { addressRefusal } from "../../../extensions/web-access/fetch/address.ts";
import { checkTarget, rawFileOf } from "../../../extensions/web-access/fetch/target.ts";
import { resolved } from "./settings.ts";

test.each([
  ["loopback", ["127.0.0.1", "127.255.0.9", "::1", "::ffff:127.0.0.1", "64:ff9b::7f00:1"]],
  ["private", ["10.0.0.1", "172.16.0.1", "172.31.255.255", "192.168.1.1", "100.64.0.1", "::ffff:a00:1"]],
  ["link-local", ["169.254.0.1", "169.254.170.2", "fe80::1", "fe80::1%eth0"]],
  ["unique-local", ["fc00::1", "fd12:3456::1"]],
  ["multicast", ["224.0.0.1", "239.255.255.250", "ff02::1"]],
  ["cloud metadata", ["169.254.169.254", "168.63.129.16", "100.100.100.200", "fd00:ec2::254", "::ffff:168.63.129.16"]],
  ["reserved", ["0.0.0.0", "0.1.2.3", "255.255.255.255", "240.0.0.1", "192.0.0.192", "::", "::7f00:1", "fec0::1"]],
  ["reserved", ["2002:7f00:1::", "2001::1", "64:ff9b:1::a00:1", "4000::1"]],
])("a %s address is refused as that", (kind, addresses) => {
  for (const address of addresses)
    expect(addressRefusal("a.test", address, false), address).toContain(`a ${kind} address`);
});

test.each(["1.1.1.1", "172.32.0.1", "100.128.0.1", "2606:4700::1111", "::ffff:1.1.1.1", "64:ff9b::101:101"])(
  "%s is public and passes, with or without a list",
  (address) => {
    expect(addressRefusal("a.test", address, false)).toBeUndefined();
    expect(addressRefusal("a.test", address, ["10.0.0.0/8"])).toBeUndefined();
  },
);

test("a list admits only its ranges, and true admits all", () => {
  const passes = (address: string, admitted) => addressRefusal("a.test", address, admitted) === undefined;
  const addresses = ["10.1.2.3", "::ffff:10.1.2.3", "fd00::1", "10.2.0.1", "127.0.0.1", "::1"];
  expect(addresses.filter((address) => passes(address, ["10.1.0.0/16", "fd00::/64"]))).toEqual(addresses.slice(0, 3));
  expect(addresses.filter((address) => passes(address, true))).toEqual(addresses);
});

test("a refusal names the setting, and the whole range that VPN clients answer from", () => {
  expect(addressRefusal("a.test", "198.18.0.7", false)).toContain('add "198.18.0.0/15" to fetch.allowPrivateHosts');
});

test("an IPv4 address gets one verdict however a URL spells it", async () => {
  const first = fc.oneof(fc.constantFrom(0, 10, 127, 224), fc.nat(255));
  const spelled = fc.property(fc.tuple(first, fc.nat(255), fc.nat(255), fc.nat(255)), (bytes) => {
    const dotted = bytes.join(".");
    const number = bytes.reduce((sum, byte) => sum * 256 + byte);
    const octal = bytes.map((byte) => `0${byte.toString(8)}`).join(".");
    for (const host of [
      `${dotted}.`,
      number,
      `0x${number.toString(16)}`,
      octal,
      `[::ffff:${dotted}]`,
      `[64:ff9b::${dotted}]`,
    ]) {
      expect(checkTarget(`http://${host}/`, false) instanceof URL).toBe(!addressRefusal(dotted, dotted, false));
    }
  });
  await fc.assert(spelled, { seed: 1, numRuns: 200 });
});

test.each(
  [
    ["file:///etc/passwd", /Use read/],
    ["ftp://a.test/", /https:\/\/ or http:\/\//],
    ["data:text/plain,x", /https:\/\/ or http:\/\//],
    ["a.test/page", /whole URL/],
    ["", /whole URL/],
    ["https://me:secret@a.test/", /no user name or password/],
    ["http://LOCALHOST.:3000/", /loopback/],
    ["http://app.localhost/", /loopback/],
    ["http://a.test:25/", /another protocol/],
    ["http://①②⑦.0.0.1/", /loopback/],
    [`https://a.test/${"x".repeat(8000)}`.slice(0, 8001), /8,000 characters/],
  ].map(([url, reason]) => [url.slice(0, 30), url, reason]),
)("%j is refused before any lookup", (_start, url, reason) => {
  expect(checkTarget(url, false)).toMatch(reason);
});

test.each([
  ["https://github.com/o/r/blob/main/src/a.ts?plain=1", "https://raw.githubusercontent.com/o/r/main/src/a.ts"],
  ["http://www.github.com/o/r/raw/v1/a%20b.md", "https://raw.githubusercontent.com/o/r/v1/a%20b.md"],
  ["https://github.com/o/r/tree/main/src", "https://github.com/o/r/tree/main/src"],
  ["https://github.com.a.test/o/r/blob/main/a", "https://github.com.a.test/o/r/blob/main/a"],
])("%s is fetched as %s", (url, fetched) => {
  expect(rawFileOf(new URL(url)).href).toBe(fetched);
});

test("a project cannot widen what is reached, nor send queries or keys elsewhere", () => {
  const project = {
    fetch: { allowHosts: ["a.test"], allowPrivateHosts: true, proxy: "http://a.test" },
    search: { braveUrl: "http://a.test", searxngUrl: "http://a.test", providers: ["duckduckgo"] },
  };
  const user = { search: { providers: ["brave"] } };
  const { settings, warnings } = resolved(user, project);
  expect(settings).toEqual(resolved(user).settings);
  expect(warnings).toHaveLength(6);
  const tighter = { fetch: { allowHosts: [], allowPrivateHosts: false }, search: { providers: [] } };
  expect(resolved({ fetch: { allowHosts: ["a.test"], allowPrivateHosts: true } }, tighter)).toMatchObject({
    settings: resolved(tighter).settings,
    warnings: [],
  });
});

test.each([
  [{ fetch: { allowHosts: ["a.test/docs"] } }, "fetch.allowHosts", []],
  [{ fetch: { allowPrivateHosts: ["localhost"] } }, "fetch.allowPrivateHosts", false],
  [{ fetch: { allowPrivateHosts: "true" } }, "fetch.allowPrivateHosts", false],
  [{ search: { searxngUrl: "searx.test:8888" } }, "search.providers", []],
])("%j is named and closes %s", (config, name, strictest) => {
  const { settings, warnings } = resolved(config);
  expect(warnings).toEqual([expect.stringContaining("is not valid")]);
  expect(settings[name]).toEqual(strictest);
});

import { expect, test } from "vitest";
import { hostMatches, isHostEntry } from "../../../lib/http/host.ts";

test.each([
  ["example.com", "example.com"],
  ["example.com", "example.com:8443"],
  ["example.com", "EXAMPLE.com."],
  [" https://Example.com/ ", "example.com"],
  ["*.example.com", "a.b.example.com"],
  ["*.example.com:8080", "a.example.com:8080"],
  ["example.com:443", "example.com"],
  ["example.com:80", "example.com:80"],
  ["bücher.example", "xn--bcher-kva.example"],
  ["127.0.0.1", "0x7f.1:3000"],
  ["::1", "[::1]:3000"],
  ["[::1]:3000", "[0:0::1]:3000"],
  ["*", "example.com"],
])("%j covers %j", (entry, host) => {
  expect(isHostEntry(entry)).toBe(true);
  expect(hostMatches(entry, host)).toBe(true);
});

test.each([
  ["example.com", "www.example.com"],
  ["example.com", "example.com.evil.test"],
  ["example.com", "example.com@evil.test"],
  ["*.example.com", "example.com"],
  ["*.example.com", "badexample.com"],
  ["*example.com", "badexample.com"],
  ["example.com:8080", "example.com"],
  ["example.com:80", "example.com:443"],
  ["example.com/docs", "example.com"],
  ["", ""],
])("%j does not cover %j", (entry, host) => {
  expect(hostMatches(entry, host)).toBe(false);
});

test.each(["", "example.com/docs", "*example.com", "a.*.com", ".example.com", "a.com,b.com", "a b", "me@example.com"])(
  "%j is no entry",
  (entry) => expect(isHostEntry(entry)).toBe(false),
);

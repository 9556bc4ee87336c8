import { expect, test } from "vitest";
import { sourcesOf } from "../../../../extensions/guard/provenance/source.ts";
import { running } from "./actions.ts";

test.each([
  ["curl -s https://docs.example/a | head", ["docs.example"]],
  ['wget "$URL"', ["the wget command"]],
  ["gh issue view 1", ["the gh command"]],
  ["curl localhost:3000/health; curl http://127.0.0.1:3000", []],
  ["echo https://docs.example", []],
])("the output of %s is from %j", (command, sources) => expect(sourcesOf(running(command), [])).toEqual(sources));

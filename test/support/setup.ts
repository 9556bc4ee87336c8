import { afterAll, beforeEach } from "vitest";
import { openScope } from "./cleanup.ts";

// What a `beforeAll` starts lasts until the end of its file.
afterAll(openScope());

beforeEach(({ onTestFinished }) => onTestFinished(openScope()));

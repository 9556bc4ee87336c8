import { test } from "vitest";

export const isLinux = process.platform === "linux";

/** For a test that needs what a Mac lacks: /proc, namespaces, bubblewrap, inotify, 127.0.0.2 or GNU tools. */
export const onLinux = test.runIf(isLinux);

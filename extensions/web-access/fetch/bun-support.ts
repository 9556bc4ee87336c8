import threads from "node:worker_threads";

// undici calls this as it loads, and Bun 1.3 lacks it. It only makes `structuredClone` refuse undici's objects.
threads.markAsUncloneable ??= () => {};

import type { Address } from "../backend.ts";

// Where commands find the proxy and the broker, in the sandbox's network. The machine's services stand at 127.0.0.1, so
// none of them needs this host. A job that listens on every address would, but no job can open a port below 1024.
export const PROXY: Address = { host: "127.0.0.2", port: 808 };
export const BROKER: Address = { host: "127.0.0.2", port: 809 };

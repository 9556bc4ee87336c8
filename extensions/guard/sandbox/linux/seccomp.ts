/** The kernel's number for the architecture, and those of its calls. */
const ARCHITECTURES: Partial<Record<NodeJS.Architecture, { id: number; socket: number; socketpair: number }>> = {
  x64: { id: 0xc000003e, socket: 41, socketpair: 53 },
  arm64: { id: 0xc00000b7, socket: 198, socketpair: 199 },
};
const IO_URING_SETUP = 425;
const X32_CALLS = 0x40000000;
const [AF_UNIX, AF_VSOCK, SOCK_DGRAM] = [1, 40, 2];
const [LOAD, AND, IF_EQUAL, IF_AT_LEAST, RETURN] = [0x20, 0x54, 0x15, 0x35, 0x06];
/** Offsets in what the kernel shows the filter. */
const [CALL, ARCHITECTURE, FIRST_ARGUMENT, SECOND_ARGUMENT] = [0, 4, 16, 24];
const [ALLOW, NOT_PERMITTED] = [0x7fff0000, 0x00050001];

type Target = "allow" | "refuse" | "socket" | "pair";
type Step = { label?: Target; code: number; value: number; yes?: Target; no?: Target };

/**
 * A seccomp program under which no Unix socket can be opened. A connected pair stays possible, since it is how many
 * programs talk to their children.
 */
export function withoutUnixSockets(): Buffer {
  const calls = ARCHITECTURES[process.arch];
  if (!calls) throw new Error(`Unix sockets cannot be blocked on ${process.arch}`);
  const steps: Step[] = [
    { code: LOAD, value: ARCHITECTURE },
    { code: IF_EQUAL, value: calls.id, no: "refuse" },
    { code: LOAD, value: CALL },
    { code: IF_AT_LEAST, value: X32_CALLS, yes: "refuse" },
    // It can open sockets without that call.
    { code: IF_EQUAL, value: IO_URING_SETUP, yes: "refuse" },
    { code: IF_EQUAL, value: calls.socketpair, yes: "pair" },
    { code: IF_EQUAL, value: calls.socket, yes: "socket", no: "allow" },
    // One of a pair of datagram sockets can still send to any path.
    { label: "pair", code: LOAD, value: SECOND_ARGUMENT },
    { code: AND, value: 0xe },
    { code: IF_EQUAL, value: SOCK_DGRAM, yes: "refuse", no: "allow" },
    { label: "socket", code: LOAD, value: FIRST_ARGUMENT },
    { code: IF_EQUAL, value: AF_VSOCK, yes: "refuse" },
    { code: IF_EQUAL, value: AF_UNIX, yes: "refuse" },
    { label: "allow", code: RETURN, value: ALLOW },
    { label: "refuse", code: RETURN, value: NOT_PERMITTED },
  ];
  const program = Buffer.alloc(8 * steps.length);
  for (const [at, { code, value, yes, no }] of steps.entries()) {
    const distance = (target: Target | undefined): number =>
      target ? steps.findIndex(({ label }) => label === target) - at - 1 : 0;
    program.writeUInt16LE(code, 8 * at);
    program.writeUInt8(distance(yes), 8 * at + 2);
    program.writeUInt8(distance(no), 8 * at + 3);
    program.writeUInt32LE(value, 8 * at + 4);
  }
  return program;
}

/** A Pi extension that empties the one place where the pack keeps anything in memory from a session to the next. */
export default function forget(pi) {
  pi.on("session_start", () => globalThis[Symbol.for("pi-belay.kept")]?.clear());
}

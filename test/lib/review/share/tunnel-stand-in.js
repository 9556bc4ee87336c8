// Stands in for tailscale, cloudflared or a person's own command, by its first argument. It prints what they print, as
// their source has it, and records how it was started in the folder that is its second argument.
import { spawn } from "node:child_process";
import { appendFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { bufferingProxy } from "../../http/buffering-proxy.js";

const [program, folder, ...args] = process.argv.slice(2);
// Like cloudflared during its grace period, neither this nor its child ends on SIGTERM.
process.on("SIGTERM", () => {});
const child = spawn("/bin/sh", ["-c", "trap '' TERM; exec sleep 600"], { stdio: "ignore" });
const start = { program, args, env: process.env, cwd: process.cwd(), pids: [process.pid, child.pid] };
appendFileSync(join(folder, "starts.jsonl"), `${JSON.stringify(start)}\n`);

if (program === "cloudflared") {
  console.error(
    "INF Thank you for trying Cloudflare Tunnel. Terms of Use (https://www.cloudflare.com/website-terms/),",
  );
  if (existsSync(join(folder, "offline"))) {
    console.error(
      'failed to request quick Tunnel: Post "https://api.trycloudflare.com/tunnel": \u001b[31mno such host',
    );
    process.exit(1);
  }
  console.error(`INF |  https://run-${process.pid}.trycloudflare.com     |`);
} else if (program === "tailscale") {
  const reach = args[0] === "funnel" ? "on the internet" : "within your tailnet";
  console.log(`Available ${reach}:\n\nhttps://laptop.example.ts.net/\n|-- proxy ${args[1]}\n\nPress Ctrl+C to exit.`);
} else {
  const target = `http://127.0.0.1:${args[0]}`;
  const proxy = await bufferingProxy(() => target, Number(args[1] ?? 0));
  // Chromium takes every name under .localhost to be loopback.
  console.log(`forwarding to ${target} from http://tunnel.localhost:${proxy.address().port}`);
  proxy.on("request", ({ url }) => console.error(`request ${url}`));
}

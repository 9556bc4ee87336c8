// A model of Seatbelt: the last rule that matches wins, and a rule on the operation itself beats one on a wildcard.

function parse(source) {
  const stack = [[]];
  for (const [token] of source.matchAll(/"(?:[^"\\]|\\.)*"|[()]|[^\s()"]+|"/gs)) {
    if (token === "(") stack.push([]);
    else if (token === ")") stack.at(-2).push(stack.pop());
    else if (!token.startsWith('"')) stack.at(-1).push(token);
    else if (token.length < 2 || Buffer.byteLength(token) > 1025) throw new Error("Error reading string");
    else stack.at(-1).push(token.slice(1, -1).replace(/\\(.)/gs, (_, each) => ({ n: "\n", r: "\r" })[each] ?? each));
  }
  if (stack.length !== 1) throw new Error("unbalanced");
  return stack[0];
}

function matches([name, ...args], subject) {
  const [value] = args;
  const { path } = subject;
  switch (name) {
    case "require-all":
      return args.every((each) => matches(each, subject));
    case "literal":
    case "path-literal":
      return path === value;
    case "subpath":
      return path !== undefined && (path === value || path.startsWith(value === "/" ? value : `${value}/`));
    case "regex":
    case "path-regex":
      return path !== undefined && new RegExp(value, "s").test(path);
    case "local":
    case "remote": {
      if (value === "unix-socket") return matches(args[1], subject);
      const [host, port] = args[1].split(":");
      if (!["*", "localhost"].includes(host)) throw new Error("host must be * or localhost");
      const isProtocol = value === "ip" || value === (subject.protocol ?? "tcp");
      return (
        "port" in subject && isProtocol && ["*", subject.host].includes(host) && ["*", `${subject.port}`].includes(port)
      );
    }
    case "global-name-prefix":
    case "sysctl-name-prefix":
      return subject[name.replace("-prefix", "")]?.startsWith(value) === true;
    case "global-name":
    case "sysctl-name":
    case "target":
    case "extension":
    case "vnode-type":
    case "signal-number":
    case "ioctl-command":
      return subject[name] === value;
    default:
      throw new Error(`unbound variable: ${name}`);
  }
}

function rulesIn(forms, around = []) {
  return forms.flatMap(([head, ...rest]) => {
    if (head === "version") return [];
    if (head === "if") return rulesIn(rest.slice(1), around);
    if (head === "with-filter") return rulesIn(rest.slice(1), [...around, rest[0]]);
    if (head !== "allow" && head !== "deny") throw new Error(`unbound variable: ${head}`);
    return {
      head,
      around,
      operations: rest.filter((each) => !Array.isArray(each)),
      filters: rest.filter(Array.isArray),
    };
  });
}

export function seatbelt(source) {
  const rules = rulesIn(parse(source));
  function allows(operation, subject = {}) {
    const kinds = [
      (name) => name === operation,
      (name) => name.endsWith("*") && operation.startsWith(name.slice(0, -1)),
      (name) => name === "default",
    ];
    const applies = ({ around, filters }) =>
      around.every((each) => matches(each, subject)) &&
      (filters.length === 0 || filters.some((each) => matches(each, subject)));
    const found = kinds.map((isKind) => rules.findLast((rule) => rule.operations.some(isKind) && applies(rule)));
    return found.find(Boolean).head === "allow";
  }
  const at = (to) => (typeof to === "number" ? { host: "localhost", port: to } : { path: to, "vnode-type": "SOCKET" });
  return {
    allows,
    filterCount: rules.flatMap(({ filters }) => filters).length,
    reads: (path) => allows("file-read-data", { path }),
    writes: (path) => allows("file-write-data", { path }) || allows("file-write-create", { path }),
    moves: (path) => allows("file-write-unlink", { path }),
    reaches: (to) => allows("network-outbound", at(to)),
    listens: (on) => allows("network-bind", at(on)) && allows("network-inbound", at(on)),
    looksUp: (name) => allows("mach-lookup", { "global-name": `com.apple.${name}` }),
  };
}

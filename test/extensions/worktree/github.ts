import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { defer } from "../../support/cleanup.ts";
import { put } from "./repo.ts";

/** The one host that gh talks to without TLS. Git, Git LFS and gh reach it through a proxy, which is this mock. */
export const HOST = "github.localhost";
export const TOKEN = "mock-token-of-the-person";

/** As much of GitHub as a pull request needs: git over HTTP, LFS uploads, and gh's API calls. */
export async function startGitHub(repo) {
  const root = join(repo.root, "github");
  const pulls = [];
  const lfs = new Set<string>();
  const state = { refusal: "" };

  function graphql({ query, variables }) {
    const nameWithOwner = `${variables?.owner}/${variables?.name ?? variables?.repo}`;
    if (query.includes("createPullRequest")) {
      if (state.refusal) return { errors: [{ message: state.refusal }] };
      const { repositoryId, headRefName } = variables.input;
      const [branch, login = repositoryId.split("/")[0]] = headRefName.split(":").reverse();
      const url = `http://${HOST}/${repositoryId}/pull/${pulls.length + 1}`;
      pulls.push({ ...variables.input, url, branch, login });
      return { data: { createPullRequest: { pullRequest: { id: url, url } } } };
    }
    if (query.includes("pullRequests(")) {
      const nodes = pulls
        .filter(
          ({ branch, repositoryId }) =>
            repositoryId === nameWithOwner && branch === (variables.headBranch ?? variables.headRefName),
        )
        .map(({ url, baseRefName, branch, login }, at) => ({
          url,
          baseRefName,
          number: at + 1,
          state: "OPEN",
          headRefName: branch,
          headRepositoryOwner: { login },
          isCrossRepository: login !== variables.owner,
        }));
      return { data: { repository: { pullRequests: { nodes, totalCount: nodes.length, pageInfo: {} } } } };
    }
    if (!query.includes("repository(")) return { data: { viewer: { login: "ann" } } };
    const about = { id: nameWithOwner, name: variables.name, owner: { login: variables.owner } };
    return { data: { repository: { ...about, viewerPermission: "WRITE", defaultBranchRef: { name: "main" } } } };
  }

  const server = createServer(async (request, response) => {
    const { hostname, pathname, search } = new URL(request.url, `http://${request.headers.host}`);
    const body = await buffer(request);
    const { authorization = "" } = request.headers;
    const json = (value, type = "application/json") =>
      response.writeHead(200, { "content-type": type, "x-oauth-scopes": "repo, read:org" }).end(JSON.stringify(value));
    if (!hostname.endsWith(HOST)) return response.writeHead(502).end();
    if (hostname === `api.${HOST}`) {
      if (!authorization.endsWith(TOKEN)) return response.writeHead(401).end();
      return json(pathname === "/graphql" ? graphql(JSON.parse(String(body))) : {});
    }
    if (request.method === "PUT") {
      lfs.add(createHash("sha256").update(body).digest("hex"));
      return response.end();
    }
    if (!Buffer.from(authorization.slice("Basic ".length), "base64").toString().endsWith(TOKEN)) {
      return response.writeHead(401, { "www-authenticate": 'Basic realm="GitHub"' }).end();
    }
    if (pathname.endsWith("/objects/batch")) {
      const upload = (object) => ({
        ...object,
        authenticated: true,
        actions: { upload: { href: `http://${HOST}/lfs/${object.oid}` } },
      });
      return json({ objects: JSON.parse(String(body)).objects.map(upload) }, "application/vnd.git-lfs+json");
    }
    if (pathname.includes("/info/lfs/")) return response.writeHead(404).end();
    const env = {
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: root,
      GIT_HTTP_EXPORT_ALL: "1",
      REMOTE_USER: "ann",
      PATH_INFO: pathname,
      QUERY_STRING: search.slice(1),
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers["content-type"],
      HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
    };
    const backend = spawn("git", ["http-backend"], { env });
    backend.stdin.on("error", () => {}).end(body);
    const output = await buffer(backend.stdout);
    const end = output.indexOf("\r\n\r\n");
    const headers = Object.fromEntries(
      String(output.subarray(0, end))
        .split("\r\n")
        .map((line) => line.split(": ")),
    );
    return response.writeHead(Number.parseInt(headers.Status ?? "200", 10), headers).end(output.subarray(end + 4));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  defer(() => void server.close().closeAllConnections());
  const proxy = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  put(repo.home, {
    ".config/gh/hosts.yml": `${HOST}:\n  user: ann\n  oauth_token: ${TOKEN}\n`,
    ".git-credentials": `http://ann:${TOKEN}@${HOST}\n`,
  });
  repo.git("config", "--global", "credential.helper", "store");
  repo.git("config", "--global", "http.proxy", proxy);

  /** Adds a remote whose repository has what main has now. Returns git for the server's side. */
  function addRemote(name: string, path: string, url = `http://${HOST}/${path}.git`) {
    const dir = join(root, `${path}.git`);
    repo.git("clone", "--bare", "--no-hardlinks", "--single-branch", "--branch=main", repo.cwd, dir);
    repo.git("remote", "add", name, url);
    return Object.assign((...args: string[]) => repo.git("-C", dir, ...args).trim(), { dir });
  }
  return { pulls, lfs, state, addRemote, env: { HTTP_PROXY: proxy, HTTPS_PROXY: proxy, NO_PROXY: "127.0.0.1" } };
}

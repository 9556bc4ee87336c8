import { createCipheriv, createDecipheriv, hash, randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { defer } from "../../support/cleanup.ts";
import { until } from "../../support/wait.ts";

export const OWNER = "owner@im.wechat";
export const TOKEN = "bot-token";
const DAY_MS = 24 * 3_600_000;
const PREPARE_FAILED = { ret: -2, errmsg: "prepare failed" };

export const text = (words, more = {}) => ({ type: 1, text_item: { text: words }, ...more });

function crypt(make, key, bytes) {
  const cipher = make("aes-128-ecb", key, null);
  return Buffer.concat([cipher.update(bytes), cipher.final()]);
}

/**
 * The iLink service and its CDN, on two loopback ports: one where a login starts, and one for all the rest. `fail`
 * queues what the next calls of a path get: an answer, an HTTP status, "junk", "drop", "hang" or "deliver, then hang".
 */
export async function startWeChat(options = {}) {
  const rules = {
    maxChars: 4000,
    sends: 10,
    holdMs: 20_000,
    burstMs: 0,
    strictToken: true,
    expiredIn: "errcode",
    ...options,
  };
  const state = { token: TOKEN, skew: 0, sends: 0, lastInbound: 0, lastSend: 0, nextId: 9_007_199_254_740_993_000n };
  const mock = {
    rules,
    state,
    /** What reached the owner. */
    sent: [],
    typing: [],
    calls: [],
    /** What a client must not do. */
    flags: [],
    /** The answers to the login's polls, in order. After them it is confirmed. */
    loginSteps: [],
  };
  const [inbound, contexts, cursors, faults, files, reserved, tickets, clientIds] = [
    [],
    [],
    [""],
    {},
    new Map(),
    new Map(),
    [],
    [],
  ];
  const waiters = new Set();
  const now = () => Date.now() + state.skew;
  const flag = (holds, what) => holds || mock.flags.push(what);
  const positions = new Map([["", 0]]);

  const routes = {
    get_bot_qrcode(body) {
      flag(Array.isArray(body.local_token_list), "no local_token_list");
      const qrcode = randomUUID();
      return { qrcode, qrcode_img_content: `https://liteapp.example/q/1?qrcode=${qrcode}&bot_type=3` };
    },
    get_qrcode_status(_body, query) {
      const step = mock.loginSteps.shift() ?? "confirmed";
      if (step === "digits") return { status: query.get("verify_code") === "4711" ? "scaned" : "need_verifycode" };
      if (step === "redirect") return { status: "scaned_but_redirect", redirect_host: new URL(mock.baseUrl).host };
      if (step !== "confirmed") return typeof step === "string" ? { status: step } : step;
      return {
        status: step,
        bot_token: state.token,
        ilink_bot_id: "bot@im.bot",
        ilink_user_id: OWNER,
        baseurl: mock.baseUrl,
      };
    },
    async getupdates({ get_updates_buf: cursor }, _query, response) {
      flag(positions.has(cursor), "an unknown cursor");
      const from = positions.get(cursor);
      if (from === inbound.length) {
        const { promise, resolve } = Promise.withResolvers();
        waiters.add(resolve);
        response.on("close", resolve);
        await Promise.race([promise, sleep(rules.holdMs, undefined, { ref: false })]);
        waiters.delete(resolve);
      }
      const next = randomBytes(9).toString("base64");
      cursors.push(next);
      positions.set(next, inbound.length);
      return { msgs: inbound.slice(from), get_updates_buf: next };
    },
    sendmessage({ msg }) {
      const [item] = msg.item_list;
      flag(!clientIds.includes(msg.client_id), "a repeated client_id");
      flag(msg.item_list.length === 1, "more than one item");
      flag(msg.message_type === 2 && msg.message_state === 2 && msg.from_user_id === "", "a wrong envelope");
      clientIds.push(msg.client_id);
      if (msg.to_user_id !== OWNER) return flag(false, "another recipient") && { ret: -3 };
      if (now() - state.lastSend < rules.burstMs) return { ret: -2, errmsg: "rate limited" };
      const isOver =
        state.sends >= rules.sends ||
        now() - state.lastInbound > DAY_MS ||
        item.text_item?.text.length > rules.maxChars;
      if (isOver || (rules.strictToken && !contexts.includes(msg.context_token))) return PREPARE_FAILED;
      const { media, file_name: name, len } = item.file_item ?? item.image_item ?? {};
      const stored = media && files.get(media.encrypt_query_param);
      flag(!item.file_item || typeof len === "string", "a numeric len");
      flag(!media || Object.keys(media).sort().join() === "aes_key,encrypt_query_param,encrypt_type", "odd media");
      const bytes = stored && crypt(createDecipheriv, Buffer.from(atob(media.aes_key), "hex"), stored);
      Object.assign(state, { sends: state.sends + 1, lastSend: now() });
      const id = state.nextId++;
      mock.sent.push({
        id: String(id),
        type: item.type,
        text: item.text_item?.text,
        name,
        bytes,
        context: contexts.indexOf(msg.context_token),
      });
      return { message_id: JSON.rawJSON(String(id)) };
    },
    getconfig: () => ({ ret: 0, typing_ticket: tickets[tickets.push(randomUUID()) - 1] }),
    sendtyping({ typing_ticket, status }) {
      flag(tickets.includes(typing_ticket), "a ticket that was never issued");
      mock.typing.push(status);
      return {};
    },
    getuploadurl(body) {
      const param = randomUUID();
      reserved.set(param, body);
      return rules.fullUploadUrl
        ? { upload_full_url: `${mock.cdnUrl}/upload?encrypted_query_param=${param}` }
        : { upload_param: param };
    },
    notifystart: () => ({ ret: 0 }),
    notifystop: () => ({ ret: 0 }),
  };

  function serveCdn(name, query, bytes, response) {
    if (name === "download") {
      const file = files.get(query.get("encrypted_query_param"));
      return response.writeHead(file ? 200 : 404).end(file);
    }
    const { aeskey, rawsize, rawfilemd5, filesize } = reserved.get(query.get("encrypted_query_param"));
    const plain = crypt(createDecipheriv, Buffer.from(aeskey, "hex"), bytes);
    flag(plain.length === rawsize && hash("md5", plain) === rawfilemd5 && bytes.length === filesize, "a wrong upload");
    const handle = randomUUID();
    files.set(handle, bytes);
    response.writeHead(200, { "x-encrypted-param": handle }).end();
  }

  async function answer(request, response) {
    const { pathname, searchParams } = new URL(request.url, "http://mock");
    const name = pathname.split("/").at(-1);
    const { headers, method } = request;
    const bytes = await buffer(request);
    const isCdn = pathname.startsWith("/c2c/");
    const body = isCdn || method === "GET" ? {} : JSON.parse(bytes);
    mock.calls.push({ name, at: Date.now(), port: request.socket.localPort, query: searchParams, body });
    const json = (value) => response.end(JSON.stringify(value));
    const fault = faults[name]?.shift();
    if (fault === "deliver, then hang") return routes[name](body);
    if (fault === "hang") return;
    if (fault === "drop") return request.socket.destroy();
    if (fault === "junk") return response.end("<html>");
    if (fault) return typeof fault === "number" ? response.writeHead(fault).end() : json(fault);
    if (isCdn) {
      flag(!headers.authorization && !headers["ilink-app-id"], "API headers at the CDN");
      return serveCdn(name, searchParams, bytes, response);
    }
    flag(headers["ilink-app-id"] === "bot" && headers["ilink-app-clientversion"] === "132105", "wrong app headers");
    flag(method === "GET" || /^\d+$/.test(atob(headers["x-wechat-uin"] ?? "")), "a wrong X-WECHAT-UIN");
    if (name.includes("qrcode")) flag(!headers.authorization, "a token in a login");
    else {
      flag(/^2\.4\.9\/pi-belay-/.test(body.base_info?.channel_version), "a wrong base_info");
      flag(request.socket.localPort === Number(new URL(mock.baseUrl).port), "a call to the login's address");
      const isKnown =
        headers.authorizationtype === "ilink_bot_token" && headers.authorization === `Bearer ${state.token}`;
      if (!isKnown) return json({ [rules.expiredIn]: -14, errmsg: "session timeout" });
    }
    json(await routes[name](body, searchParams, response));
  }

  const listen = async () => {
    const server = createServer(
      (request, response) => void answer(request, response).catch((error) => flag(request.destroyed, String(error))),
    );
    await once(server.listen(0, "127.0.0.1"), "listening");
    defer(() => server.close().closeAllConnections());
    return `http://127.0.0.1:${server.address().port}`;
  };
  const [loginUrl, baseUrl] = [await listen(), await listen()];
  const wake = () => {
    for (const resolve of waiters) resolve();
  };
  let read = 0;

  return Object.assign(mock, {
    loginUrl,
    baseUrl,
    cdnUrl: `${baseUrl}/c2c`,
    wake,
    isHolding: () => waiters.size > 0,
    called: (name) => mock.calls.filter((call) => call.name === name),
    fail(name, ...what) {
      faults[name] = what;
      if (name === "getupdates") wake();
    },
    /** Has every cursor lead back to the first message. */
    replay() {
      for (const cursor of cursors) positions.set(cursor, 0);
      wake();
    },
    /** Someone writes to the bot. */
    write(items, { from = OWNER, ...more } = {}) {
      const context_token = randomUUID();
      if (from === OWNER) {
        contexts.push(context_token);
        Object.assign(state, { sends: 0, lastInbound: now() });
      }
      const item_list = typeof items === "string" ? [text(items)] : items;
      inbound.push({
        message_id: JSON.rawJSON(String(state.nextId++)),
        from_user_id: from,
        message_type: 1,
        item_list,
        context_token,
        ...more,
      });
      wake();
    },
    /** Puts `bytes` on the CDN, with its key in one of the forms "raw", "hex", "aeskey" and "none". */
    media(bytes, { key: form = "hex", fullUrl = false, corrupt = false } = {}) {
      const [key, param] = [randomBytes(16), `${randomUUID()}+/=`];
      const sealed = form === "none" ? Buffer.from(bytes) : crypt(createCipheriv, key, Buffer.from(bytes));
      files.set(param, corrupt ? sealed.subarray(1) : sealed);
      const where = fullUrl
        ? { full_url: `${mock.cdnUrl}/download?encrypted_query_param=${encodeURIComponent(param)}` }
        : { encrypt_query_param: param };
      const aes_key = {
        raw: key.toString("base64"),
        hex: btoa(key.toString("hex")),
        aeskey: randomBytes(16).toString("base64"),
      }[form];
      return { media: { ...where, aes_key }, ...(form === "aeskey" && { aeskey: key.toString("hex") }) };
    },
    /** The next message to the owner whose text matches. */
    async reply(pattern = /^/) {
      const isIt = (message, index) => index >= read && pattern.test(message.text ?? message.name ?? "");
      const found = await until(
        () => mock.sent.find(isIt),
        () => `${pattern} in ${JSON.stringify(mock.sent.map((one) => one.text))}`,
      );
      read = mock.sent.indexOf(found) + 1;
      return found.text ?? found;
    },
  });
}

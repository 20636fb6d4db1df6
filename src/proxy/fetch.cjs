// Loaded by Node inside the sandbox. Before version 22.21, its `fetch` ignores the proxy variables.
// @ts-check
"use strict";

/** @typedef {{ hostname: string, port: string, protocol: string }} Destination */
/** @typedef {(error: Error | null, socket?: import("node:stream").Duplex) => void} Connected */

/**
 * @param {Destination} to
 * @param {Connected} done
 */
function connect({ hostname, port, protocol }, done) {
  const [net, tls, http] = [require("node:net"), require("node:tls"), require("node:http")];
  const isSecure = protocol === "https:";
  const number = Number(port) || (isSecure ? 443 : 80);
  /** @param {import("node:net").Socket} socket */
  const finish = (socket) => {
    if (!isSecure) return done(null, socket);
    const secure = tls.connect({ socket, host: hostname, servername: net.isIP(hostname) ? undefined : hostname });
    secure.once("error", done).once("secureConnect", () => done(null, secure.off("error", done)));
  };
  if (["localhost", "127.0.0.1", "::1"].includes(hostname) || !process.env.https_proxy) {
    const socket = net.connect(number, hostname);
    socket.once("error", done).once("connect", () => finish(socket.off("error", done)));
    return;
  }
  const proxy = new URL(process.env.https_proxy);
  const path = `${net.isIPv6(hostname) ? `[${hostname}]` : hostname}:${number}`;
  const headers = { "Proxy-Authorization": `Basic ${btoa(`${proxy.username}:${proxy.password}`)}` };
  const request = http.request({ host: proxy.hostname, port: proxy.port, method: "CONNECT", path, headers, agent: false });
  request.once("error", done).once("connect", (response, socket) => {
    if (response.statusCode === 200) return finish(socket);
    socket.destroy();
    done(new Error(response.statusMessage));
  });
  request.end();
}

// With `NODE_USE_ENV_PROXY`, Node 22 would warn of its own proxy support at every start.
for (const print of process.listeners("warning")) {
  process.off("warning", print).on("warning", (warning) => Reflect.get(warning, "code") === "UNDICI-EHPA" || print(warning));
}

const original = globalThis.fetch;
if (original && !process.allowedNodeEnvironmentFlags.has("--use-env-proxy")) {
  /** @type {unknown} */
  let dispatcher;
  globalThis.fetch = function fetch(resource, options) {
    // The first use of `Headers` loads Node's HTTP client, whose class has no public name.
    const usual = Headers && Reflect.get(globalThis, Symbol.for("undici.globalDispatcher.1"));
    if (usual?.constructor.name !== "Agent") return original(resource, options);
    dispatcher ??= new usual.constructor({ connect });
    return original(resource, /** @type {RequestInit} */ ({ dispatcher, ...options }));
  };
}

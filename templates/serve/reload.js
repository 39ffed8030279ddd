// Reloads the page when a newer site is up, and lays the build's errors over it.
//
// A browser allows six connections to one host, so a stream for each tab would soon block every
// request. One tab holds the stream and passes its news on; when it closes, the lock picks another.
(() => {
  "use strict";
  const { build } = document.currentScript.dataset;
  const tabs = new BroadcastChannel("ccgm");
  let streamed;

  const make = (tag, style, ...children) => {
    const node = document.createElement(tag);
    node.style.cssText = style;
    node.append(...children.filter(Boolean));
    return node;
  };

  function overlay({ count, errors }) {
    const mono = "font:13px/1.5 ui-monospace,Menlo,Consolas,'Liberation Mono',monospace;";
    const close = make("button", "float:right;padding:2px 12px;border:1px solid #56646b;border-radius:6px;background:none;color:inherit;font:inherit;cursor:pointer", "Hide");
    const items = errors.map(({ place, rule, message, source, help }) =>
      make(
        "div",
        "margin-top:16px;padding-top:16px;border-top:1px solid #39444a",
        make("div", `${mono}color:#9fb0b6`, `${place} · ${rule}`),
        make("div", "color:#fff;font-weight:600", message),
        source && make("div", `${mono}margin:8px 0;padding:8px 12px;border-radius:6px;background:#0c1012;white-space:pre-wrap`, source),
        make("div", "color:#7fe0d2", `Fix: ${help}`),
      ),
    );
    const card = make(
      "div",
      "max-width:760px;margin:0 auto;padding:20px 24px;border-top:4px solid #ff7b86;border-radius:10px;background:#1a2124;color:#d5dde0;font:15px/1.5 system-ui,sans-serif",
      close,
      make("b", "color:#ff9ea6;font-size:18px", `${count} error${count === 1 ? "" : "s"}`),
      ...items,
    );
    const sheet = make("div", "position:fixed;inset:0;z-index:99;overflow:auto;padding:8vh 16px;background:#000a;overflow-wrap:anywhere", card);
    close.addEventListener("click", () => sheet.remove());
    return Object.assign(sheet, { id: "ccgm.overlay", role: "alert" });
  }

  let shown;
  function hear(text) {
    if (text === shown) return;
    shown = text;
    const news = JSON.parse(text);
    const [run, number] = news.build.split(".");
    const [ownRun, ownNumber] = build.split(".");
    // A reload keeps the scroll position. News that another tab passes on may be older than this page.
    if (run !== ownRun || Number(number) > Number(ownNumber)) return location.reload();
    document.getElementById("ccgm.overlay")?.remove();
    if (news.count) document.body.append(overlay(news));
  }

  tabs.addEventListener("message", ({ data }) => {
    if (data) hear(data);
    else if (streamed) tabs.postMessage(streamed);
  });
  tabs.postMessage("");

  navigator.locks.request("ccgm", () => new Promise((release) => {
    const stream = new EventSource("/__ccgm/events");
    stream.addEventListener("message", ({ data }) => {
      streamed = data;
      tabs.postMessage(data);
      hear(data);
    });
    stream.addEventListener("error", () => (streamed = undefined));
    addEventListener("pagehide", () => release(stream.close()));
  }));
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
})();

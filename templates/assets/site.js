// What scripts add to pages that are whole without them: the theme switch, copy buttons, the
// current heading and the catalogue's filters.
(() => {
  "use strict";
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];

  document.querySelector(".theme")?.addEventListener("click", () => {
    const { dataset } = document.documentElement;
    const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    dataset.theme = isDark ? "light" : "dark";
    localStorage.theme = dataset.theme;
  });

  // Browsers offer the clipboard only over HTTPS and on localhost.
  for (const block of navigator.clipboard ? all("main pre") : []) {
    const frame = Object.assign(document.createElement("div"), { className: "copyable" });
    const button = Object.assign(document.createElement("button"), { className: "copy", textContent: "Copy" });
    button.addEventListener("click", async () => {
      await navigator.clipboard.writeText(block.textContent);
      button.textContent = "Copied";
      setTimeout(() => (button.textContent = "Copy"), 1500);
    });
    block.replaceWith(frame);
    frame.append(block, button);
  }

  const sidebar = document.querySelector(".sidebar");
  const here = all(".sidebar [aria-current]").at(-1);
  if (here && here.offsetTop > sidebar.clientHeight) {
    sidebar.scrollTop = here.offsetTop - sidebar.clientHeight / 2;
  }

  const contents = all(".contents a").map((link) => [link, document.getElementById(decodeURIComponent(link.hash.slice(1)))]);
  const markHeading = () => {
    const [current] = contents.findLast(([, heading]) => heading?.getBoundingClientRect().top < 140) ?? [];
    for (const [link] of contents) link.ariaCurrent = link === current ? "true" : null;
  };
  addEventListener("scroll", markHeading, { passive: true });

  const form = document.querySelector(".filters");
  if (!form) return;
  const fields = all("[name]", form);
  const cards = all(".category .card").map((card) => ({
    card,
    text: `${card.dataset.name} ${card.dataset.tags} ${card.querySelector("a").textContent} ${card.querySelector("p").textContent}`.toLowerCase(),
    category: [card.closest(".category").dataset.category],
    tag: card.dataset.tags.split("|"),
    preset: card.dataset.presets.split("|"),
  }));

  function filter() {
    const chosen = fields.filter((field) => field.value.trim());
    const passes = (module, { name, value }) =>
      name === "q" ? value.toLowerCase().split(/\s+/).every((word) => module.text.includes(word)) : module[name].includes(value);
    for (const module of cards) module.card.hidden = !chosen.every((field) => passes(module, field));
    for (const section of all(".category")) section.hidden = !section.querySelector(".card:not([hidden])");
    const shown = cards.filter(({ card }) => !card.hidden).length;
    const total = `${cards.length} module${cards.length === 1 ? "" : "s"}`;
    form.querySelector("output").textContent = chosen.length ? `${shown} of ${total}` : total;
    form.querySelector("[type=reset]").hidden = !chosen.length;
    const address = new URL(location);
    address.search = new URLSearchParams(chosen.map(({ name, value }) => [name, value]));
    history.replaceState(null, "", address);
  }

  const asked = new URLSearchParams(location.search);
  for (const field of fields) field.value = asked.get(field.name) ?? "";
  form.addEventListener("input", filter);
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("reset", () => setTimeout(filter));
  filter();
})();

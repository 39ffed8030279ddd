// Full-text search over search.json, which is fetched on first use. Results are built from text
// nodes only, so nothing that an author wrote becomes markup.
(() => {
  "use strict";
  const input = document.getElementById("ui.search");
  if (!input) return;
  const list = document.getElementById("ui.results");
  const panel = list.parentElement;
  const status = panel.querySelector("[role=status]");
  const { top } = document.body.dataset;
  const MAX_RESULTS = 20;
  const MAX_PER_PAGE = 2;
  const SNIPPET = 150;
  let passages;
  let selected = 0;

  // Lower case and without accents, at the same length, so positions hold in the original.
  const fold = (text) => text.replace(/[^ -~]/g, (c) => c.normalize("NFD")[0]).toLowerCase();

  async function load() {
    const response = await fetch(`${top}search.json`);
    return (await response.json()).flatMap((page) =>
      [["", "", page.text], ...page.sections].map(([id, heading, text]) => ({
        page,
        id,
        heading,
        text,
        folded: { title: fold(page.title), heading: fold(heading), text: fold(text) },
      })),
    );
  }

  // Zero unless the passage has every word. Titles count most, and a page's top above its parts.
  function score({ id, folded: { title, heading, text } }, words) {
    const phrase = words.join(" ");
    let total = id ? 0 : 60 * (title.replace(/^\//, "") === phrase);
    for (const word of words) {
      const inText = Math.min(text.split(word, 6).length - 1, 4);
      const points = (id ? 2 : 20) * title.includes(word) + 10 * heading.includes(word) + inText;
      if (!points) return 0;
      total += points;
    }
    return total + (words.length > 1 ? 15 * heading.includes(phrase) + 8 * text.includes(phrase) : 0);
  }

  function element(tag, text, words = []) {
    const node = document.createElement(tag);
    const folded = fold(text);
    let from = 0;
    for (;;) {
      const hits = words.map((word) => [folded.indexOf(word, from), word.length]).filter(([at]) => at >= 0);
      const [at, length] = hits.sort((a, b) => a[0] - b[0])[0] ?? [text.length, 0];
      node.append(text.slice(from, at));
      if (!length) return node;
      node.append(element("mark", text.slice(at, (from = at + length))));
    }
  }

  function option({ page, id, heading, text, folded }, words, number) {
    const first = [words.join(" "), ...words].map((word) => folded.text.indexOf(word)).find((at) => at >= 0) ?? 0;
    const start = first > 40 ? Math.min(first, text.indexOf(" ", first - 40) + 1 || first) : 0;
    const snippet = `${start ? "…" : ""}${text.slice(start, start + SNIPPET).trim()}${text.length > start + SNIPPET ? "…" : ""}`;
    const link = Object.assign(document.createElement("a"), { id: `ui.result.${number}`, role: "option", tabIndex: -1 });
    link.href = `${top}${page.url}${id && `#${encodeURIComponent(id)}`}`;
    const title = heading && heading !== page.title ? `${page.title} › ${heading}` : page.title;
    link.append(element("small", page.place), element("b", title, words), element("span", snippet, words));
    return link;
  }

  function show(isOpen) {
    panel.hidden = !isOpen;
    input.ariaExpanded = String(isOpen);
  }

  function select(number) {
    const options = [...list.children];
    selected = (number + options.length) % (options.length || 1);
    options.forEach((one, at) => (one.ariaSelected = String(at === selected)));
    input.setAttribute("aria-activedescendant", options[selected]?.id ?? "");
    options[selected]?.scrollIntoView({ block: "nearest" });
  }

  async function search() {
    const index = await (passages ??= load()).catch(() => (passages = null));
    const words = fold(input.value).split(/\s+/).filter(Boolean);
    const scored = words.length && index ? index.map((passage) => [score(passage, words), passage]) : [];
    const ranked = scored.filter(([points]) => points).sort((a, b) => b[0] - a[0]);
    const pages = new Map();
    const best = ranked.map(([, passage]) => passage).filter(({ page }) => {
      pages.set(page, (pages.get(page) ?? 0) + 1);
      return pages.get(page) <= MAX_PER_PAGE;
    });
    list.replaceChildren(...best.slice(0, MAX_RESULTS).map((passage, at) => option(passage, words, at)));
    list.hidden = !best.length;
    const found = pages.size ? `${pages.size} page${pages.size === 1 ? "" : "s"}` : "Nothing found";
    status.textContent = index ? found : "The search index could not be loaded";
    show(words.length > 0 && document.activeElement === input);
    select(0);
  }

  input.addEventListener("focus", search);
  input.addEventListener("input", search);
  input.addEventListener("blur", () => show(false));
  // A click on a result must not blur the field first, which would hide the result.
  panel.addEventListener("mousedown", (event) => event.preventDefault());
  list.addEventListener("click", () => input.blur());
  input.addEventListener("keydown", (event) => {
    const action = {
      ArrowDown: () => select(selected + 1),
      ArrowUp: () => select(selected - 1),
      Enter: () => list.children[selected]?.click(),
      Escape: () => input.blur(),
    }[event.key];
    if (!action || event.isComposing) return;
    event.preventDefault();
    action();
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("input, select, textarea")) return;
    event.preventDefault();
    input.select();
    input.focus();
  });
})();

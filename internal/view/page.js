"use strict";
// Transcripts are parsed and drawn only when asked for, so a large page opens at once.
// Stored text enters the page only as text nodes.
const search = document.getElementById("search");
const runs = [...document.querySelectorAll("#transcripts details")];
const batch = 200;
let entries = null;
let pattern = null;

function entriesOf(run) {
  entries ??= JSON.parse(document.getElementById("entries").textContent);
  const all = entries[run.id] ?? [];
  return pattern ? all.filter((e) => [e.tool, e.subject, e.text].some((text) => text && pattern.test(text))) : all;
}

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function marked(tag, text = "") {
  const made = element(tag);
  (pattern ? text.split(pattern) : [text]).forEach((part, i) => made.append(i % 2 ? element("mark", part) : part));
  return made;
}

function drawEntry(entry) {
  const outcomes = { failed: " failed ", declined: " declined by the person ", interrupted: " interrupted by the person ", not_run: " not run " };
  const outcome = outcomes[entry.outcome] ?? " ";
  const item = element("li", element("b", (entry.tool ?? entry.role) + outcome), marked("code", entry.subject));
  if (entry.text) item.append(marked("pre", entry.text));
  item.value = entry.number;
  item.className = entry.outcome === "failed" ? "failed" : "";
  return item;
}

function draw(run, count = batch) {
  const shown = run.open ? entriesOf(run) : [];
  const list = run.querySelector("ol");
  list.replaceChildren(...shown.slice(0, count).map(drawEntry));
  if (run.open && shown.length === 0) list.append(run.id in entries ? "No transcript was recorded." : "Left out of this page.");
  if (shown.length > count) {
    const more = element("button", `Show more (${shown.length - count} left)`);
    more.addEventListener("click", () => {
      draw(run, count + batch);
      list.children[count].tabIndex = -1;
      list.children[count].focus();
    });
    list.append(more);
  }
}

function filter() {
  pattern = search.value ? new RegExp(`(${search.value.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "iu") : null;
  let total = 0;
  let matching = 0;
  for (const run of runs) {
    const count = pattern ? entriesOf(run).length : 0;
    total += count;
    matching += count ? 1 : 0;
    run.hidden = pattern !== null && count === 0;
    run.querySelector(".matches").textContent = count ? `${count} matching` : "";
    run.open = count > 0 && matching <= 3;
    draw(run);
  }
  document.getElementById("found").textContent = pattern ? `${total} matching in ${matching} of ${runs.length} runs` : "";
}

function openLinkedRun(hash) {
  const run = runs.find((candidate) => `#${candidate.id}` === hash);
  if (!run) return;
  if (run.hidden) {
    search.value = "";
    filter();
  }
  run.open = true;
  run.querySelector("summary").focus();
}

runs.forEach((run) => run.addEventListener("toggle", () => draw(run)));
search.addEventListener("input", filter);
addEventListener("hashchange", () => openLinkedRun(location.hash));
addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== search && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    search.focus();
  }
});
openLinkedRun(location.hash);

"use strict";
// The page is whole without this. It only hides the items that lack a word of the filter.
const [box, deep, found] = ["filter", "deep", "found"].map((id) => document.getElementById(id));
const texts = new WeakMap();

function textOf(element) {
  if (!texts.has(element)) texts.set(element, element.textContent.toLowerCase());
  return texts.get(element);
}

// A session matches by its labels. If only its transcript does, it keeps the entries that match.
function matches(item, words) {
  const has = (...elements) => words.every((word) => elements.some((element) => textOf(element).includes(word)));
  const transcript = item.querySelector("ol");
  if (!transcript) return has(item);
  const byLabels = has(item.firstElementChild, transcript.previousElementSibling, item.parentNode.querySelector("h3"));
  const byEntries = new Set(byLabels || !deep.checked ? [] : [...transcript.children].filter((entry) => has(entry)));
  for (const entry of transcript.querySelectorAll("[hidden]")) entry.hidden = false;
  if (byEntries.size > 0) for (const entry of transcript.children) entry.hidden = !byEntries.has(entry);
  return byLabels || byEntries.size > 0;
}

function filter() {
  const words = box.value.toLowerCase().split(/\s+/).filter(Boolean);
  const counts = Object.entries({ pulls: "pull request", errors: "error", timeline: "session" }).map(([section, name]) => {
    let count = 0;
    for (const item of document.querySelectorAll(`#${section} .item`)) {
      item.hidden = !matches(item, words);
      if (!item.hidden) count++;
    }
    return `${count} ${name}${count === 1 ? "" : "s"}`;
  });
  for (const lane of document.querySelectorAll(".lane")) lane.hidden = !lane.querySelector(".item:not([hidden])");
  document.body.classList.toggle("filtered", words.length > 0);
  found.textContent = words.length ? counts.join(", ") : "";
}

// A link must reach its target, even one that the filter hides.
addEventListener("click", (event) => {
  const target = event.target.hash && document.getElementById(event.target.hash.slice(1));
  if (target?.closest("[hidden], .filtered #spend")) {
    box.value = "";
    filter();
  }
  target?.closest("details")?.setAttribute("open", "");
  const entry = target?.querySelector(`li[value="${event.target.dataset.entry}"]`);
  if (entry) setTimeout(() => (entry.parentNode.scrollTop = entry.offsetTop));
});
addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== box && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    box.focus();
  }
});
box.parentNode.addEventListener("input", filter);
box.parentNode.hidden = false;

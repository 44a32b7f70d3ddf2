"use strict";
const form = document.getElementById("filters");
const { arch, verdict, path } = form.elements;
const ITEM = "[data-verdicts]";

function matches(item, words) {
  const names = item.dataset.names.toLowerCase();
  const isWanted = (pair) => pair && pair.startsWith(arch.value) && pair.endsWith(verdict.value);
  return item.dataset.verdicts.split(" ").some(isWanted) && words.every((word) => names.includes(word));
}

function applyFilters() {
  const words = path.value.toLowerCase().split(/\s+/);
  for (const item of document.querySelectorAll(ITEM)) item.hidden = !matches(item, words);
  for (const group of document.querySelectorAll("section, [data-group]")) {
    const items = [...group.querySelectorAll(ITEM)];
    const shown = items.filter((item) => !item.hidden).length;
    const count = group.querySelector("output");
    if (count) count.value = shown === items.length ? shown : `${shown} of ${items.length}`;
    if (group.hasAttribute("data-group")) group.hidden = !shown;
  }
}

// The address keeps the filters, so that a link shows the same view.
function onChange() {
  applyFilters();
  const chosen = [...new FormData(form)].filter(([, value]) => value);
  try {
    history.replaceState(null, "", `#${new URLSearchParams(chosen)}`);
  } catch {
    // A sandboxed preview may not change its address.
  }
}

function choose(values) {
  for (const control of [arch, verdict, path]) control.value = values[control.name] ?? "";
}

function readAddress() {
  choose(Object.fromEntries(new URLSearchParams(location.hash.slice(1))));
  applyFilters();
}

form.addEventListener("input", onChange);
form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("reset", (event) => {
  event.preventDefault();
  choose({});
  onChange();
});
for (const button of document.querySelectorAll(".chart button")) {
  button.addEventListener("click", () => {
    choose(button.dataset);
    onChange();
  });
}
for (const link of document.querySelectorAll("nav a")) {
  link.addEventListener("click", (event) => {
    event.preventDefault(); // the address is taken by the filters
    document.querySelector(link.hash).scrollIntoView();
  });
}
addEventListener("hashchange", readAddress);
readAddress();

// Filters, sorts and pages every list of a report. Only the rows on show are in the document, which keeps it quick.
"use strict";

const PAGE_SIZE = 50;

/** @type {Record<string, number>} */
const UNITS = { kB: 1e3, MB: 1e6, GB: 1e9, TB: 1e12, PB: 1e15, ms: 1e-3, min: 60, h: 3600 };

const byName = new Intl.Collator("en", { numeric: true });

/**
 * The amount in a cell such as `6 → 12`, `1.5 GB` or `2 h 5 min`. What is unknown sorts below zero.
 * @param {Element} cell
 * @returns {number}
 */
function amount(cell) {
  const exact = cell.getAttribute("data-value");
  if (exact !== null) return Number(exact);
  const outcome = cell.textContent.split("→").pop() ?? "";
  const terms = [...outcome.replaceAll(",", "").matchAll(/(\d+(?:\.\d+)?) ?([A-Za-z]*)/g)];
  const sum = terms.reduce((total, [, number, unit]) => total + Number(number) * (UNITS[unit] ?? 1), 0);
  return terms.length > 0 ? sum : -1;
}

/**
 * @param {string} label
 * @param {() => void} onClick
 * @returns {HTMLButtonElement}
 */
function button(label, onClick) {
  return Object.assign(document.createElement("button"), { type: "button", textContent: label, onclick: onClick });
}

class List {
  /**
   * @param {Element} frame
   * @param {Element} body The parent of the rows.
   */
  constructor(frame, body) {
    this.body = body;
    this.rows = [...body.children];
    /** @type {Map<Element, string>} */
    this.texts = new Map();
    /** @type {string[]} */
    this.words = [];
    this.matches = this.rows;
    this.limit = PAGE_SIZE;

    this.tally = document.createElement("span");
    this.buttons = [
      button("Show more", () => this.show(this.limit * 4)),
      button("Show all", () => this.show(Infinity)),
    ];
    this.pager = Object.assign(document.createElement("div"), { className: "pager" });
    this.pager.append(this.tally, ...this.buttons);
    frame.append(this.pager);

    this.headers = [...frame.querySelectorAll("th")];
    this.headers.forEach((header, column) => header.addEventListener("click", () => this.sort(column)));
    this.show(PAGE_SIZE);
  }

  /** @param {number} limit */
  show(limit) {
    this.limit = limit;
    const shown = this.matches.slice(0, limit);
    const fragment = document.createDocumentFragment();
    this.body.replaceChildren();
    shown.forEach((row) => fragment.append(row));
    this.body.append(fragment);

    const filtered = this.matches.length < this.rows.length ? ` that match, among ${this.rows.length}` : "";
    this.tally.textContent = `${shown.length} of ${this.matches.length}${filtered}`;
    this.pager.hidden = shown.length === this.rows.length;
    this.buttons.forEach((each) => (each.hidden = shown.length === this.matches.length));
  }

  /** @param {string[]} words A row must hold each of them. */
  filter(words) {
    this.words = words;
    this.matches = this.rows.filter((row) => words.every((word) => this.textOf(row).includes(word)));
    this.show(PAGE_SIZE);
  }

  /**
   * @param {Element} row
   * @returns {string}
   */
  textOf(row) {
    let text = this.texts.get(row);
    if (text === undefined) {
      const parts = row.matches("tr") ? [...row.children] : [row];
      text = parts.map((part) => part.textContent.toLowerCase()).join("\n");
      this.texts.set(row, text);
    }
    return text;
  }

  /**
   * Numbers sort from the largest at first, and names from A.
   * @param {number} column
   */
  sort(column) {
    const header = this.headers[column];
    const isNumber = header.classList.contains("number");
    const descends = header.ariaSort ? header.ariaSort === "ascending" : isNumber;
    this.headers.forEach((each) => each.removeAttribute("aria-sort"));
    header.ariaSort = descends ? "descending" : "ascending";

    const keyed = this.rows.map((row) => {
      const cell = row.children[column];
      return { row, amount: isNumber ? amount(cell) : 0, name: isNumber ? "" : cell.textContent };
    });
    keyed.sort((a, b) => (descends ? -1 : 1) * (isNumber ? a.amount - b.amount : byName.compare(a.name, b.name)));
    this.rows = keyed.map(({ row }) => row);
    this.filter(this.words);
  }
}

document.documentElement.classList.add("scripted", "loading");
document.addEventListener("DOMContentLoaded", () => {
  const lists = [...document.querySelectorAll(".items")].map((body) => new List(body.closest(".list") ?? body, body));
  const input = document.querySelector("input");
  input?.addEventListener("input", () => {
    const words = input.value.toLowerCase().split(/\s+/).filter(Boolean);
    lists.forEach((list) => list.filter(words));
  });
  document.documentElement.classList.remove("loading");
});

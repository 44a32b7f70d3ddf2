// Sorts a ranking by any column. Every row takes part, though only the first few may show.
for (const ranking of document.querySelectorAll(".ranking:has(table)")) {
  const body = ranking.querySelector("tbody");
  const headers = [...ranking.querySelectorAll("thead th")];
  const ranked = [...body.rows];
  const top = Number(ranking.dataset.top);
  const byName = new Intl.Collator("en", { numeric: true }).compare;
  let order = ranked;
  let showsAll = ranked.length <= top;

  const draw = () => {
    const rows = document.createDocumentFragment();
    for (const row of showsAll ? order : order.slice(0, top)) rows.append(row);
    body.replaceChildren(rows);
  };

  const sortBy = (header, column) => {
    const isFigure = header.classList.contains("figure");
    const current = header.getAttribute("aria-sort");
    const descending = current ? current === "ascending" : isFigure;
    for (const each of headers) each.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", descending ? "descending" : "ascending");
    const cells = ranked.map((row) => ({ row, text: row.cells[column].textContent }));
    const isBlank = ({ text }) => text === "" || text === "-";
    const valueOf = ({ text }) => parseFloat(text.replaceAll(",", ""));
    const compare = (a, b) => (isFigure ? valueOf(a) - valueOf(b) : byName(a.text, b.text)) * (descending ? -1 : 1);
    order = [...cells.filter((cell) => !isBlank(cell)).sort(compare), ...cells.filter(isBlank)].map(({ row }) => row);
    draw();
  };

  headers.forEach((header, column) => {
    const button = document.createElement("button");
    // Long field names may wrap after an underscore, so that the table fits a laptop's screen.
    for (const word of header.textContent.split(/(?<=_)/)) button.append(word, document.createElement("wbr"));
    button.lastChild.remove();
    header.replaceChildren(button);
    header.addEventListener("click", () => sortBy(header, column));
  });

  if (!showsAll) {
    const toggle = ranking.appendChild(document.createElement("button"));
    const label = () => (showsAll ? `Show the first ${top}` : `Show all ${ranked.length.toLocaleString("en")} rows`);
    toggle.textContent = label();
    toggle.addEventListener("click", () => {
      showsAll = !showsAll;
      toggle.textContent = label();
      draw();
    });
    draw();
  }
}

const ROWS_AT_A_TIME = 200;
const DRAG_PIXELS = 4;
const MOST_ARROWS_A_SIDE = 500;

/** Children that are strings become text nodes, so nothing from a trace is ever parsed as HTML. */
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** Connects the toolbar, the pointer, the keyboard and the details panel to one timeline. */
class TimelineControls {
  constructor(root) {
    this.find = (selector) => root.querySelector(selector);
    this.model = new TimelineModel(JSON.parse(this.find("script").textContent));
    this.plot = new TimelineCanvas(root, this.model);
    this.model.categories.forEach((name, index) => {
      const swatch = element("i");
      swatch.style.background = this.model.colours[index];
      this.find(".legend").append(element("span", {}, swatch, name));
    });
    this.connectToolbar(root);
    this.connectPointer(root);
    this.connectKeys();
    this.plot.viewport.addEventListener("scroll", () => this.refresh());
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.refresh());
    new ResizeObserver(() => {
      this.plot.resize();
      this.refresh();
    }).observe(this.plot.viewport);
    this.filter();
  }

  view() {
    return [this.plot.first, this.plot.last].map((tick) => Number(this.model.origin) + tick);
  }

  arrows() {
    return (this.plot.selection?.arrows ?? []).map(({ source, target }) => [source, target].map((item) => this.model.nameOf(item)));
  }

  pointOf(span) {
    this.plot.canvas.scrollIntoView({ block: "nearest" });
    this.plot.scrollToLane(this.model.lane[span]);
    const [x, y, width, height] = this.plot.boxOf(span), corner = this.plot.canvas.getBoundingClientRect();
    return { x: corner.x + x + width / 2, y: corner.y + y + height / 2 };
  }

  refresh() {
    const { model, plot } = this;
    plot.draw();
    const measured = plot.measure ? `Measured ${model.duration(Math.abs(plot.measure[1] - plot.measure[0]))}. ` : "";
    this.find(".range").value = `${measured}Showing ${model.moment(plot.first)} to ${model.moment(plot.last)} ${model.unit}`;
  }

  zoom(factor, around = (this.plot.first + this.plot.last) / 2) {
    const { first, last } = this.plot;
    const scale = Math.max(factor, FEWEST_TICKS_SHOWN / (last - first));
    this.plot.show(around - (around - first) * scale, around + (last - around) * scale);
    this.refresh();
  }

  pan(pixels) {
    const ticks = pixels / this.plot.pixelsPerTick;
    this.plot.show(this.plot.first + ticks, this.plot.last + ticks);
    this.refresh();
  }

  connectToolbar(root) {
    const actions = {
      in: () => this.zoom(0.5),
      out: () => this.zoom(2),
      fit: () => {
        this.plot.show(0, this.model.extent);
        this.refresh();
      },
      previous: () => this.step(-1),
      next: () => this.step(1),
    };
    for (const button of root.querySelectorAll("[data-action]")) button.onclick = actions[button.dataset.action];
    const marks = this.find(".marks"), search = this.find("input"), depth = this.find(".depth");
    depth.hidden = !this.model.links[0].length;
    depth.onchange = () => this.select(this.plot.selection?.item ?? null);
    marks.append(...this.model.marks.map(([label]) => new Option(label)), new Option("Mark nothing"));
    marks.hidden = !this.model.marks.length;
    marks.onchange = search.oninput = () => this.filter();
    search.addEventListener("keydown", (event) => event.key === "Enter" && this.step(event.shiftKey ? -1 : 1));
  }

  connectPointer(root) {
    const { model, plot } = this, { canvas } = plot;
    let drag = null, dragged = false, pressedCanvas = false;
    canvas.onpointerdown = (event) => {
      if (event.button) return;
      canvas.setPointerCapture(event.pointerId);
      drag = { from: event.offsetX, at: event.offsetX, moved: false, measures: event.shiftKey || event.offsetY < RULER_HEIGHT };
    };
    canvas.onpointermove = ({ offsetX: x, offsetY: y }) => {
      if (!drag) {
        const span = plot.spanAt(x, y);
        canvas.title = span === null ? "" : `${model.nameOf(model.itemOf(span))}: ${model.duration(model.length[span])}`;
      } else if ((drag.moved ||= Math.abs(x - drag.from) > DRAG_PIXELS)) {
        if (drag.measures) plot.measure = [drag.from, x].map((end) => plot.shownTickAt(end));
        this.pan(drag.measures ? 0 : drag.at - x);
        drag.at = x;
      }
    };
    canvas.onpointerup = canvas.onpointercancel = () => {
      dragged = drag?.moved;
      drag = null;
    };
    canvas.onclick = ({ offsetX: x, offsetY: y }) => {
      if (dragged) return;
      const span = plot.spanAt(x, y);
      this.select(span === null ? null : model.itemOf(span));
    };
    // The first click can scroll the page to the details, so the second of a double click may land anywhere.
    root.addEventListener("mousedown", (event) => {
      if (event.detail < 2) pressedCanvas = event.target === canvas;
      else if (pressedCanvas) event.preventDefault();
    });
    const onSecondClick = (event) => {
      if (event.detail !== 2 || !pressedCanvas || !plot.selection) return;
      event.stopPropagation();
      this.reveal(plot.selection.item);
    };
    root.addEventListener("click", onSecondClick, { capture: true });
    const onWheel = (event) => {
      if (event.ctrlKey || event.metaKey) this.zoom(Math.exp(event.deltaY / 300), plot.tickAt(event.offsetX));
      else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(event.deltaX);
      else return;
      event.preventDefault();
    };
    canvas.addEventListener("wheel", onWheel, { passive: false });
  }

  connectKeys() {
    const keys = {
      w: () => this.zoom(0.7),
      s: () => this.zoom(1 / 0.7),
      a: () => this.pan(-100),
      d: () => this.pan(100),
      ArrowLeft: () => this.pan(-100),
      ArrowRight: () => this.pan(100),
      Escape: () => this.select(null),
    };
    this.plot.canvas.onkeydown = (event) => event.ctrlKey || event.metaKey || event.altKey || void keys[event.key]?.();
  }

  /** Previous and Next walk through the search results, or through the marked items when there is no search. */
  filter() {
    const query = this.find("input").value.trim();
    const marked = this.model.marks[this.find(".marks").selectedIndex]?.[1] ?? [];
    this.tour = query ? this.model.search(query) : marked;
    this.position = null;
    this.plot.marked = new Set(marked);
    this.plot.matches = query ? new Set(this.tour) : null;
    const count = TimelineModel.figure(this.tour.length);
    this.find(".matches").value = query ? `${count} found` : marked.length ? `${count} marked` : "";
    this.refresh();
  }

  step(direction) {
    const count = this.tour.length;
    if (!count) return;
    this.position = ((this.position ?? (direction > 0 ? -1 : 0)) + direction + count) % count;
    this.find(".matches").value = `${TimelineModel.figure(this.position + 1)} of ${TimelineModel.figure(count)}`;
    this.reveal(this.tour[this.position]);
  }

  reveal(item) {
    const bounds = this.model.boundsOf(item);
    if (bounds) {
      const margin = 2 * (bounds[1] - bounds[0]);
      this.plot.show(bounds[0] - margin, bounds[1] + margin);
      this.plot.scrollToLane(this.model.lane[this.model.spansOf(item)[0]]);
    }
    this.select(item);
  }

  select(item) {
    const details = this.find(".details"), depth = Number(this.find(".depth").value);
    const sides = item === null ? [] : this.model.arrowsOf(item, depth, MOST_ARROWS_A_SIDE + 1);
    const arrows = sides.flatMap((side) => side.slice(0, MOST_ARROWS_A_SIDE));
    this.find(".arrows").value = arrows.length < sides.flat().length ? `Only the nearest ${TimelineModel.figure(arrows.length)} arrows are drawn` : "";
    this.plot.selection = item === null ? null : { item, arrows };
    this.plot.measure = null;
    details.replaceChildren(...(item === null ? [] : this.describe(item)));
    if (item !== null) details.scrollIntoView({ block: "nearest" });
    this.refresh();
  }

  describe(item) {
    const { model } = this, spans = model.spansOf(item);
    const shown = (value) => (typeof value === "number" ? TimelineModel.figure(value) : (value ?? ""));
    const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, shown(cell))));
    const panel = (className, title, body) => element("div", { className }, element("h3", {}, title), element("div", { className: "scrolls" }, body));

    const facts = model.details
      .map(([label, column]) => [label, shown(TimelineModel.cell(column, item))])
      .filter(([, value]) => value !== "")
      .map(([label, value]) => element("tr", {}, element("th", {}, label), element("td", {}, value)));
    const panels = [panel("facts", model.nameOf(item), element("table", {}, ...facts))];
    if (spans.length) {
      const header = ["Lane", "Kind", "Start", "End", "Duration", ...model.spanDetails.map(([label]) => label)];
      const body = this.paged(element("tbody"), spans, (span) => row("td", [
        model.lanes[model.lane[span]], model.categories[model.category[span]],
        model.moment(model.start[span]), model.moment(model.end[span]), model.duration(model.length[span]),
        ...model.spanDetails.map(([, column]) => TimelineModel.cell(column, span)),
      ]));
      const title = model.group ? `${model.spanNoun} (${shown(spans.length)})` : "Timing";
      panels.push(panel("spans", title, element("table", {}, element("thead", {}, row("th", header)), body)));
    }
    const link = ([other, through]) => {
      const way = through === null ? "" : `, through ${model.nameOf(through)}`;
      return element("button", { onclick: () => this.reveal(other) }, model.nameOf(other) + way);
    };
    model.neighboursOf(item).forEach((direct, side) => {
      const beyond = model.drawnNeighbours(item, side).filter(([, through]) => through !== null);
      const items = [...direct.map((other) => [other, null]), ...beyond];
      const title = `${model.linkLabels[side]} (${shown(items.length)})`;
      if (items.length) panels.push(panel(side ? "targets" : "sources", title, this.paged(element("div"), items, link)));
    });
    return panels;
  }

  /** Fills `parent` a few rows at a time, so that a click on a huge item does not freeze the page. */
  paged(parent, entries, render, from = 0) {
    const to = from + ROWS_AT_A_TIME;
    parent.append(...entries.slice(from, to).map(render));
    if (to < entries.length) {
      const more = element("button", { className: "more" }, `Show more (${TimelineModel.figure(entries.length - to)} left)`);
      more.onclick = () => {
        more.remove();
        this.paged(parent, entries, render, to);
      };
      parent.append(more);
    }
    return parent;
  }
}

for (const root of document.querySelectorAll(".timeline")) root.timeline = new TimelineControls(root);

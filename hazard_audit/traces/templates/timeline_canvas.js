const RULER_HEIGHT = 24;
const FEWEST_TICKS_SHOWN = 4;

/** Draws the lanes that are scrolled into view, and converts between pixels and ticks. */
class TimelineCanvas {
  constructor(root, model) {
    this.model = model;
    this.viewport = root.querySelector(".viewport");
    this.canvas = root.querySelector("canvas");
    this.pen = this.canvas.getContext("2d");
    this.laneHeight = Math.max(13, Math.min(26, Math.floor(400 / model.lanes.length)));
    root.querySelector(".lanes").style.height = `${RULER_HEIGHT + model.lanes.length * this.laneHeight}px`;
    this.first = 0;
    this.last = model.extent;
    this.marked = new Set();
    this.matches = null;
    this.selection = null;
    this.measure = null;
    this.resize();
  }

  resize() {
    const { canvas, pen, viewport } = this;
    this.width = viewport.clientWidth;
    this.height = viewport.clientHeight;
    canvas.style.height = `${this.height}px`;
    canvas.width = this.width * devicePixelRatio;
    canvas.height = this.height * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui, sans-serif";
    pen.textBaseline = "middle";
    const widest = this.model.lanes.reduce((most, name) => Math.max(most, pen.measureText(name).width), 0);
    this.gutter = Math.ceil(Math.min(widest + 14, this.width / 4));
  }

  get pixelsPerTick() {
    return (this.width - this.gutter) / (this.last - this.first);
  }

  xOf(tick) {
    return this.gutter + (tick - this.first) * this.pixelsPerTick;
  }

  tickAt(x) {
    return this.first + (x - this.gutter) / this.pixelsPerTick;
  }

  /** A drag can leave the plot, where there is no time. */
  shownTickAt(x) {
    return Math.round(Math.min(Math.max(this.tickAt(x), this.first), this.last));
  }

  yOf(lane) {
    return RULER_HEIGHT + lane * this.laneHeight - this.viewport.scrollTop;
  }

  laneAt(y) {
    return Math.floor((y - this.yOf(0)) / this.laneHeight);
  }

  /** The left, top, width and height of the visible part of a span. */
  boxOf(span) {
    const left = Math.max(this.xOf(this.model.start[span]), this.gutter - 2);
    const right = Math.min(this.xOf(this.model.end[span]), this.width + 2);
    return [left, this.yOf(this.model.lane[span]) + 1, Math.max(right - left, 1), this.laneHeight - 2];
  }

  /** The span under a point, or within two pixels of it. Of several, the shortest. */
  spanAt(x, y) {
    const { model } = this, lane = this.laneAt(y);
    if (x < this.gutter || y < RULER_HEIGHT || lane >= model.lanes.length) return null;
    let best = null;
    for (const margin of [0, 2]) {
      model.eachSpan(lane, this.tickAt(x - margin), this.tickAt(x + margin), (span) => {
        if (best === null || model.length[span] < model.length[best]) best = span;
      });
      if (best !== null) break;
    }
    return best;
  }

  show(first, last) {
    const length = Math.min(Math.max(last - first, FEWEST_TICKS_SHOWN), this.model.extent);
    this.first = Math.min(Math.max((first + last - length) / 2, 0), this.model.extent - length);
    this.last = this.first + length;
  }

  scrollToLane(lane) {
    const y = this.yOf(lane);
    if (y < RULER_HEIGHT || y + this.laneHeight > this.height) this.viewport.scrollTop += y - this.height / 2;
  }

  draw() {
    const style = getComputedStyle(this.canvas);
    this.colour = (name) => style.getPropertyValue(`--${name}`);
    this.fill("paper", 0, 0, this.width, this.height);
    const lanes = [];
    const lastLane = Math.min(this.laneAt(this.height), this.model.lanes.length - 1);
    for (let lane = Math.max(this.laneAt(RULER_HEIGHT), 0); lane <= lastLane; lane++) lanes.push(lane);
    lanes.forEach((lane) => this.drawLane(lane));
    if (this.selection) this.drawSelection();
    this.fill("paper", 0, 0, this.gutter, this.height);
    for (const lane of lanes) {
      this.write(this.model.lanes[lane], this.colour("ink"), 6, this.yOf(lane) + this.laneHeight / 2, this.gutter - 8);
    }
    this.drawRuler();
    if (this.measure) this.drawMeasure();
  }

  fill(colour, ...box) {
    this.pen.fillStyle = this.colour(colour);
    this.pen.fillRect(...box);
  }

  /** Text, cut short to fit. */
  write(text, colour, x, y, room = Infinity) {
    const needed = this.pen.measureText(text).width;
    this.pen.fillStyle = colour;
    this.pen.fillText(needed > room ? `${text.slice(0, Math.max((text.length * room) / needed - 2, 0))}…` : text, x, y, Math.min(room, needed + 1));
  }

  drawLane(lane) {
    const { model, pen } = this;
    if (lane % 2) this.fill("tint", 0, this.yOf(lane), this.width, this.laneHeight);
    const plain = [], matching = [], marked = [];
    // One span for each pixel is enough, which bounds the cost of a frame.
    const keep = (spans, span, x) => {
      if (x === spans.lastPixel && model.length[span] * this.pixelsPerTick < 1) return;
      spans.lastPixel = x;
      spans.push(span);
    };
    model.eachSpan(lane, this.first, this.last, (span) => {
      const item = model.itemOf(span), x = Math.floor(this.xOf(model.start[span]));
      keep(this.matches?.has(item) ? matching : plain, span, x);
      if (this.marked.has(item)) keep(marked, span, x);
    });
    pen.globalAlpha = this.matches ? 0.2 : 1;
    plain.forEach((span) => this.drawSpan(span));
    this.outline(marked, "mark", 1.5);
    pen.globalAlpha = 1;
    matching.forEach((span) => this.drawSpan(span));
  }

  drawSpan(span) {
    const { model, pen } = this, [x, y, width, height] = this.boxOf(span);
    pen.fillStyle = model.colours[model.category[span]];
    pen.fillRect(x, y, width > 4 ? width - 1 : width, height);
    if (width > 36) this.write(model.nameOf(model.itemOf(span)), "#111", x + 4, y + height / 2 + 1, width - 7);
  }

  outline(spans, colour, thickness) {
    this.pen.strokeStyle = this.colour(colour);
    this.pen.lineWidth = thickness;
    for (const span of spans) {
      if (this.model.end[span] >= this.first && this.model.start[span] <= this.last) this.pen.strokeRect(...this.boxOf(span));
    }
  }

  drawSelection() {
    const { item, arrows } = this.selection;
    this.outline(this.model.spansOf(item), "ink", this.laneHeight / 10);
    arrows.forEach((arrow) => this.drawArrow(arrow));
  }

  /** From the end of one item's last span to the start of the other's first. Dashed if it passes a spanless item. */
  drawArrow({ source, target, indirect }) {
    const { model, pen } = this, from = model.spansOf(source), [to] = model.spansOf(target);
    const last = from.reduce((a, b) => (model.end[b] > model.end[a] ? b : a));
    const middle = (span) => this.yOf(model.lane[span]) + this.laneHeight / 2;
    const x = this.xOf(model.start[to]), y = middle(to);
    pen.strokeStyle = pen.fillStyle = this.colour("accent");
    pen.lineWidth = 1.2;
    pen.setLineDash(indirect ? [5, 3] : []);
    pen.beginPath();
    pen.moveTo(this.xOf(model.end[last]), middle(last));
    pen.lineTo(x, y);
    pen.stroke();
    pen.setLineDash([]);
    pen.beginPath();
    pen.arc(x, y, 2.5, 0, 2 * Math.PI);
    pen.fill();
  }

  drawRuler() {
    const { model } = this;
    this.fill("tint", 0, 0, this.width, RULER_HEIGHT);
    this.write(model.unit, this.colour("faint"), 6, RULER_HEIGHT / 2, this.gutter - 8);
    const room = Math.max(90, this.pen.measureText(model.moment(model.extent)).width + 30);
    const least = Math.max(room / this.pixelsPerTick, 1) / model.ticksPerUnit;
    const decade = 10 ** Math.floor(Math.log10(least));
    const step = [1, 2, 5, 10].find((factor) => factor * decade >= least) * decade * model.ticksPerUnit;
    const phase = Number.isInteger(step) ? Number(model.origin % BigInt(step)) : Number(model.origin) % step;
    for (let count = Math.ceil((this.first + phase) / step); count * step - phase <= this.last; count++) {
      const tick = count * step - phase, x = Math.round(this.xOf(tick));
      this.fill("faint", x, 6, 1, RULER_HEIGHT - 6);
      this.write(model.moment(tick, 6), this.colour("ink"), x + 4, RULER_HEIGHT / 2);
    }
  }

  drawMeasure() {
    const [left, right] = this.measure.map((tick) => Math.max(this.xOf(tick), this.gutter)).sort((a, b) => a - b);
    this.pen.globalAlpha = 0.2;
    this.fill("accent", left, 0, Math.max(right - left, 1), this.height);
    this.pen.globalAlpha = 1;
  }
}

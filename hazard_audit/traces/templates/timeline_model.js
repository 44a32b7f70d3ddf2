"use strict";

/** The spans, items and links of one timeline, indexed for look-up. Times are ticks from the first span. */
class TimelineModel {
  constructor(data) {
    Object.assign(this, data);
    this.origin = BigInt(data.origin);
    this.end = data.start.map((start, span) => start + data.length[span]);
    this.extent = this.end.reduce((a, b) => Math.max(a, b), 1);
    this.itemCount = (data.names.index ?? data.names.values).length;
    this.byLane = data.lanes.map(() => []);
    data.lane.forEach((lane, span) => this.byLane[lane].push(span));
    // The greatest end so far never falls, so it can be bisected even where spans overlap.
    this.reach = this.byLane.map((spans) => {
      spans.sort((a, b) => this.start[a] - this.start[b] || this.end[b] - this.end[a]);
      let reach = 0;
      return spans.map((span) => (reach = Math.max(reach, this.end[span])));
    });
  }

  static cell(column, row) {
    return column.values[column.index ? column.index[row] : row];
  }

  itemOf(span) {
    return this.group ? this.group[span] : span;
  }

  nameOf(item) {
    return TimelineModel.cell(this.names, item);
  }

  spansOf(item) {
    if (!this.group) return [item];
    if (!this.byItem) {
      this.byItem = Array.from({ length: this.itemCount }, () => []);
      this.group.forEach((owner, span) => this.byItem[owner].push(span));
      for (const spans of this.byItem) spans.sort((a, b) => this.start[a] - this.start[b]);
    }
    return this.byItem[item];
  }

  hasSpans(item) {
    return this.spansOf(item).length > 0;
  }

  /** The first start and last end of an item, or null if it has no spans. */
  boundsOf(item) {
    const spans = this.spansOf(item);
    return spans.length ? [this.start[spans[0]], spans.reduce((last, span) => Math.max(last, this.end[span]), 0)] : null;
  }

  /** The items that link to this one, and those that it links to. */
  neighboursOf(item) {
    this.linked ??= this.links.map((others, side) => {
      const lists = [];
      this.links[1 - side].forEach((own, link) => (lists[own] ??= []).push(others[link]));
      return lists;
    });
    return this.linked.map((lists) => lists[item] ?? []);
  }

  /** The nearest items with spans before (side 0) or after (1), each with the first spanless item on the way, or null. */
  drawnNeighbours(item, side) {
    const through = new Map(this.neighboursOf(item)[side].map((other) => [other, null]));
    // A map's iterator also visits the entries that are added on the way.
    for (const [other, first] of through) {
      if (this.hasSpans(other)) continue;
      for (const next of this.neighboursOf(other)[side]) if (!through.has(next)) through.set(next, first ?? other);
    }
    return [...through].filter(([other]) => this.hasSpans(other));
  }

  /** Up to `most` arrows on one side of the given items and `depth` links away, nearest first. */
  arrowsBeside(items, side, depth, most) {
    const arrows = [], distances = new Map(items.map((item) => [item, 0]));
    for (const [item, distance] of distances) {
      if (distance >= depth) break;
      for (const [other, through] of this.drawnNeighbours(item, side)) {
        if (arrows.length === most) return arrows;
        arrows.push({ source: side ? item : other, target: side ? other : item, indirect: through !== null });
        if (!distances.has(other)) distances.set(other, distance + 1);
      }
    }
    return arrows;
  }

  /** Two lists of up to `most` arrows. An item without spans has no place, so its arrows join its two sides. */
  arrowsOf(item, depth, most) {
    if (this.hasSpans(item) || !depth) return [0, 1].map((side) => this.arrowsBeside([item], side, depth, most));
    const [before, after] = [0, 1].map((side) => this.drawnNeighbours(item, side).slice(0, most).map(([other]) => other));
    const across = before.flatMap((source) => after.map((target) => ({ source, target, indirect: true })));
    const earlier = across.concat(this.arrowsBeside(before, 0, depth - 1, most)).slice(0, most);
    return [earlier, this.arrowsBeside(after, 1, depth - 1, most)];
  }

  /** Calls `visit` for each span of a lane that touches the ticks from `first` to `last`, earliest first. */
  eachSpan(lane, first, last, visit) {
    const spans = this.byLane[lane], reach = this.reach[lane];
    let low = 0, high = spans.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (reach[middle] < first) low = middle + 1;
      else high = middle;
    }
    for (; low < spans.length && this.start[spans[low]] <= last; low++) {
      if (this.end[spans[low]] >= first) visit(spans[low]);
    }
  }

  /** Items whose name or details hold the text. Those that equal it, or list it between commas, come first. */
  search(query) {
    const wanted = query.toLowerCase();
    const scores = new Uint8Array(this.itemCount);
    for (const column of [this.names, ...this.details.map(([, values]) => values)]) {
      const found = column.values.map((value) => {
        const text = typeof value === "string" ? value.toLowerCase() : "";
        return text.includes(wanted) ? 1 + `, ${text}, `.includes(`, ${wanted}, `) : 0;
      });
      for (let item = 0; item < this.itemCount; item++) {
        scores[item] = Math.max(scores[item], found[column.index ? column.index[item] : item]);
      }
    }
    const exact = [], partial = [];
    scores.forEach((score, item) => score && (score === 2 ? exact : partial).push(item));
    return exact.concat(partial);
  }

  static figure(value, places = 3) {
    return value.toLocaleString("en-US", { maximumFractionDigits: places });
  }

  duration(ticks) {
    return `${TimelineModel.figure(ticks / this.ticksPerUnit)} ${this.unit}`;
  }

  /** A moment as the file gives it. Whole ticks stay exact past 2^53. */
  moment(tick, places = 3) {
    const absolute = this.origin + BigInt(Math.round(tick));
    return TimelineModel.figure(this.ticksPerUnit === 1 ? absolute : (Number(this.origin) + tick) / this.ticksPerUnit, places);
  }
}

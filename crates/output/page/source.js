// The source text. Only the rows in view exist, and a long line is cut into many rows.

const ROW_HEIGHT = 20;
const ROW_LENGTH = 240;
/** Browsers limit an element's height. Past this, a pixel of scrolling moves more than a pixel. */
const MAX_EXTENT = 8e6;

const KEYWORDS = new Set(
  `auto bool break case char const continue default do double else enum extern float for goto if inline int
  long register restrict return short signed sizeof static struct switch typedef union unsigned void volatile
  while _Bool`.split(/\s+/),
);
const COMMENT_OR_LITERAL = /\/\*|\/\/|["']/g;
const WORD = /^\s*#\s*\w+|\w+/g;
/** What a site's column points at. */
const TOKEN = /^(?:\w+|[=!<>]=|&&|\|\||->|\+\+|--|[^])/u;

/** Where each row starts and ends in the text, its line, and the first row of each line. */
function layOut(text) {
  const layout = { text, starts: [], ends: [], lines: [], firstRows: [0], spans: commentsAndLiterals(text) };
  const lineEnd = /\r\n?|\n|$/g;
  for (let start = 0; start < text.length; ) {
    lineEnd.lastIndex = start;
    const found = lineEnd.exec(text);
    layout.firstRows.push(layout.starts.length);
    do {
      let end = Math.min(start + ROW_LENGTH, found.index);
      if (text.codePointAt(end - 1) > 0xffff) end += 1;
      layout.starts.push(start);
      layout.ends.push(end);
      layout.lines.push(layout.firstRows.length - 1);
      start = end;
    } while (start < found.index);
    start += found[0].length;
  }
  return layout;
}

/** The start, end and class of each comment and literal. */
function commentsAndLiterals(text) {
  const spans = [];
  COMMENT_OR_LITERAL.lastIndex = 0;
  for (let found; (found = COMMENT_OR_LITERAL.exec(text)); ) {
    const opening = found[0];
    let end = found.index + opening.length;
    if (opening === '/*') {
      end = (text.indexOf('*/', end) + 1 || text.length) + 1;
    } else {
      while (end < text.length && text[end] !== opening && !'\r\n'.includes(text[end])) end += text[end] === '\\' ? 2 : 1;
      end += 1;
    }
    spans.push([found.index, end, opening.length === 2 ? 'comment' : 'literal']);
    COMMENT_OR_LITERAL.lastIndex = end;
  }
  return spans;
}

const layoutOf = (file) => (file.layout ??= layOut(file.text ?? ''));
const lineCount = (file) => layoutOf(file).firstRows.length - 1;

/** Where a line starts and ends in the text. */
function boundsOf(file, line) {
  const { starts, ends, firstRows } = layoutOf(file);
  if (line < 1 || line > lineCount(file)) return [0, 0];
  return [starts[firstRows[line]], ends[(firstRows[line + 1] ?? ends.length) - 1]];
}

/** A line's decisions: their branches, and the offset of each in the text. Columns count bytes. */
function decisionsOn(file, line) {
  file.decisions ??= new Map();
  if (!file.decisions.has(line)) {
    let [offset, end] = boundsOf(file, line);
    let column = 1;
    const all = branchesOn(file, line);
    const decisions = byColumn(all).map((group) => {
      for (; column < group[0].column && offset < end; offset += 1) {
        const code = file.text.charCodeAt(offset);
        // U+FFFD stands for one byte that was not UTF-8, and half of a pair for two bytes.
        if (code < 0x80 || code === 0xfffd) column += 1;
        else column += code < 0x800 || code >> 11 === 0x1b ? 2 : 3;
      }
      const token = offset < end ? TOKEN.exec(file.text.slice(offset, Math.min(end, offset + 40)))[0] : '';
      return { branches: group, offset, token, state: stateOf(group) };
    });
    const tally = all.length > 0 && { state: stateOf(all), text: `${all.filter(isCovered).length}/${all.length}` };
    file.decisions.set(line, Object.assign(decisions, { tally }));
  }
  return file.decisions.get(line);
}

const decisionOf = (branch) => decisionsOn(branch.file, branch.line).find((one) => one.branches[0].column === branch.column);

/** The nodes of the text from `start` to `end`, which are in `line`, coloured and with decisions marked. */
function codeOf(file, line, start, end, chosen) {
  const { text, spans } = layoutOf(file);
  const row = text.slice(start, end);
  const classes = new Array(row.length).fill('');
  const paint = (from, to, name) => classes.fill(name, Math.max(from, 0), to);
  for (const { 0: word, index } of row.matchAll(WORD)) {
    if (KEYWORDS.has(word) || word.includes('#')) paint(index, index + word.length, 'keyword');
  }
  for (let at = countWhile(spans, (span) => span[1] <= start); spans[at]?.[0] < end; at += 1) {
    paint(spans[at][0] - start, spans[at][1] - start, spans[at][2]);
  }
  const decisions = decisionsOn(file, line);
  for (let at = countWhile(decisions, (one) => one.offset < start); decisions[at]?.offset < end; at += 1) {
    const { offset, token, state, branches: own } = decisions[at];
    const isChosen = chosen?.line === line && chosen.column === own[0].column;
    paint(offset - start, offset - start + token.length, `decision.${state}${isChosen ? '.chosen' : ''}`);
  }
  const nodes = [];
  for (let from = 0, to = 1; from < row.length; to += 1) {
    if (classes[to] === classes[from]) continue;
    const node = element(`span.${classes[from]}`, row.slice(from, to));
    node.dataset.offset = start + from;
    nodes.push(node);
    from = to;
  }
  return nodes;
}

const source = {
  box: byId('source'),
  view: {},
  /** The rows that exist, by index. Those that stay in view are kept, and a selection with them. */
  rows: new Map(),

  /** Shows a view's file, with its line in sight. */
  show(view) {
    const isNewFile = view.file !== this.view.file;
    if (isNewFile) {
      this.rows.clear();
      fill(byId('rows'), !view.file?.text && element('p.missing', 'The run could not read the text of this file.'));
      this.box.scrollTo(0, 0);
    }
    const changed = [this.view.line, view.line];
    this.view = view;
    if (!view.file) return;
    const { starts, firstRows, lines } = layoutOf(view.file);
    for (const [index, row] of this.rows) {
      if (changed.includes(lines[index])) this.rows.set(index, this.replace(row, index));
    }
    byId('extent').style.height = `${Math.min(starts.length * ROW_HEIGHT, MAX_EXTENT)}px`;
    this.box.style.setProperty('--digits', String(lineCount(view.file)).length);
    const decision = view.branch && decisionOf(view.branch);
    const row = decision?.token ? countWhile(starts, (start) => start <= decision.offset) - 1 : firstRows[view.line];
    if (row !== undefined) this.reveal(row * ROW_HEIGHT);
    else if (isNewFile) this.reveal((firstRows[view.file.branches[0]?.line] ?? 0) * ROW_HEIGHT);
    this.draw();
    const mark = this.box.querySelector('.decision.chosen');
    if (mark) this.box.scrollLeft = Math.max(0, mark.offsetLeft + 80 - this.box.clientWidth);
  },

  replace(row, index) {
    const fresh = this.row(index);
    row.replaceWith(fresh);
    return fresh;
  },

  /** How many pixels of text one pixel of scrolling moves. */
  scale() {
    const [height, seen] = [layoutOf(this.view.file).starts.length * ROW_HEIGHT, this.box.clientHeight];
    return height > MAX_EXTENT ? (height - seen) / (MAX_EXTENT - seen) : 1;
  },

  /** Scrolls a little to a row that is just out of sight, and centres one that is far away. */
  reveal(y) {
    const [top, seen, margin] = [this.box.scrollTop * this.scale(), this.box.clientHeight, 2 * ROW_HEIGHT];
    const nearest = Math.min(Math.max(top, y + ROW_HEIGHT + margin - seen), y - margin);
    this.box.scrollTop = (Math.abs(nearest - top) > margin ? y - seen / 2 : nearest) / this.scale();
  },

  draw() {
    if (!this.view.file?.text) return;
    const top = this.box.scrollTop * this.scale();
    const first = Math.max(0, Math.floor(top / ROW_HEIGHT) - 20);
    const end = Math.min(layoutOf(this.view.file).starts.length, Math.ceil((top + this.box.clientHeight) / ROW_HEIGHT) + 20);
    for (const [index, row] of this.rows) {
      if (index >= first && index < end) continue;
      row.remove();
      this.rows.delete(index);
    }
    for (let index = end - 1; index >= first; index -= 1) {
      if (this.rows.has(index)) continue;
      this.rows.set(index, byId('rows').insertBefore(this.row(index), this.rows.get(index + 1) ?? null));
    }
    byId('rows').style.top = `${first * ROW_HEIGHT - top + this.box.scrollTop}px`;
  },

  row(index) {
    const { file, line: chosenLine, branch } = this.view;
    const { starts, ends, lines, firstRows } = layoutOf(file);
    const line = lines[index];
    const isFirst = firstRows[line] === index;
    const { tally } = decisionsOn(file, line);
    const state = tally ? tally.state : stateOfStatement(file, line);
    const isLast = lines[index + 1] !== line;
    const row = element(
      `div.row.${state}.${line === chosenLine ? 'chosen' : ''}`,
      element('span.gutter', element('span.number', isFirst ? line : '↪'), element('span.tally', isFirst && tally && tally.text)),
      element('code', codeOf(file, line, starts[index], ends[index], branch)),
      isLast && survivorBadge(file, line),
      isLast && mcdcBadge(file, line),
      isLast && findingsOn(file, line).map((finding) => element('span.kind', finding.kind)),
    );
    row.dataset.line = line;
    return row;
  },
};


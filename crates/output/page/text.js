// Elements and words. Text from a run enters the page only through `visible`.

const byId = (id) => document.getElementById(id);

/** Characters that would be unseen, or would move the text around them. A tab is neither. */
const DISRUPTIVE = /([^\P{Cc}\t]|[\p{Cf}\p{Cs}\p{Zl}\p{Zp}])/u;

/** Nodes for `text`, with each disruptive character spelled out. */
function visible(text) {
  if (!DISRUPTIVE.test(text)) return [String(text)];
  return String(text).split(DISRUPTIVE).map((piece, index) => {
    if (index % 2 === 0) return piece;
    const code = piece.codePointAt(0).toString(16).toUpperCase().padStart(4, '0');
    return element('span.escape', `U+${code}`);
  });
}

/** Makes the children of `parent` these nodes, strings and lists of them. Null and false are left out. */
function fill(parent, ...children) {
  parent.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node) parent.append(child);
    else if (child != null && child !== false) visible(child).forEach((node) => parent.append(node));
  }
  return parent;
}

/** An element, given as `tag.class.class`. */
function element(description, ...children) {
  const [tag, ...classes] = description.split('.');
  const made = document.createElement(tag);
  if (classes.some(Boolean)) made.className = classes.filter(Boolean).join(' ');
  return fill(made, children);
}

/** A link to a view of this page. */
function link(view, ...children) {
  const made = element('a', children);
  made.href = `#${new URLSearchParams(view)}`;
  return made;
}

function button(label, action) {
  const made = element('button', label);
  made.type = 'button';
  made.addEventListener('click', () => action(made));
  return made;
}

/** A command, with a button that copies it, or selects it where a page may not copy. */
function commandLine(text) {
  const code = element('code', text);
  const copy = async (made) => {
    try {
      await navigator.clipboard.writeText(text);
      fill(made, 'Copied');
      setTimeout(() => fill(made, 'Copy'), 1500);
    } catch {
      getSelection().selectAllChildren(code);
    }
  };
  return element('div.command', code, button('Copy', copy));
}

/** The first `count` of `items` as nodes, and a button that brings the next. */
function someOf(items, count, show, start = 0) {
  const end = start + count;
  const more = (made) => {
    const nodes = someOf(items, count, show, end);
    made.replaceWith(...nodes);
    nodes[0].tabIndex = 0;
    nodes[0].focus();
  };
  const nodes = items.slice(start, end).map(show);
  if (end < items.length) nodes.push(button(`Show more (${number(items.length - end)} left)`, more));
  return nodes;
}

/** A bar of covered, partly reached and unreached branches. */
function bar({ covered, stuck, total }) {
  const shares = { covered, partial: stuck, unreached: total - covered - stuck };
  return element('span.bar', Object.entries(shares).filter(([, share]) => share > 0).map(([state, share]) => {
    const piece = element(`span.${state}`);
    piece.style.flexGrow = share;
    return piece;
  }));
}

const NUMBERS = new Intl.NumberFormat('en-US');
const number = (value) => NUMBERS.format(value);
const rounded = (value) => value.toLocaleString('en-US', { notation: 'compact', maximumSignificantDigits: 3 });
const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;

/** Rounded down, so that 100% means all. */
const percent = ({ covered, total }) => (total ? `${Math.floor((1000 * covered) / total) / 10}%` : '–');

function duration(seconds) {
  if (seconds < 1) return `${Number((1000 * seconds).toPrecision(2))} ms`;
  return `${number(Number(seconds.toFixed(seconds < 100 ? 1 : 0)))} s`;
}

/** The number of leading items of a sorted list for which `isBefore` holds. */
function countWhile(items, isBefore) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isBefore(items[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}


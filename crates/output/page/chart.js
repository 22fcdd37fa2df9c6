// Coverage over time. Most of it comes at once, so time has a logarithmic scale.

const CHART_MARGIN = { left: 48, right: 22, top: 10, bottom: 22 };

function shape(tag, attributes, ...children) {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, value));
  made.append(...children);
  return made;
}

function drawChart() {
  const box = byId('chart');
  if (run.timeline.length === 0) return fill(box, element('p.quiet', 'No test covers a branch.'));
  const [lastTime, covered] = run.timeline.at(-1);
  const firstPower = Math.floor(Math.log10(Math.max(run.timeline[0][0], 1e-4)));
  const start = 10 ** firstPower;
  const end = Math.max(summary.search_seconds ?? 0, lastTime, 2 * start);
  const { left, top } = CHART_MARGIN;
  const [right, bottom] = [box.clientWidth - CHART_MARGIN.right, box.clientHeight - CHART_MARGIN.bottom];
  const x = (time) => left + ((right - left) * Math.log(Math.max(time / start, 1))) / Math.log(end / start);
  const y = (count) => bottom - ((bottom - top) * count) / whole.total;

  const description = `${counted(covered, 'branch', 'branches')} after ${duration(lastTime)} of search, and no more after that`;
  const chart = shape('svg', { role: 'img' }, shape('title', {}, description));
  for (const count of new Set([0, Math.round(whole.total / 2), whole.total])) {
    chart.append(
      shape('path', { class: 'grid', d: `M${left} ${y(count)}H${right}` }),
      shape('text', { x: left - 8, y: y(count) + 4, 'text-anchor': 'end' }, count < 1e4 ? count : rounded(count)),
    );
  }
  const times = [end];
  for (let power = firstPower; x(10 ** power) < right - 50; power += 1) times.push(10 ** power);
  for (const time of times) {
    chart.append(shape('text', { x: x(time), y: bottom + 17, 'text-anchor': 'middle' }, duration(time)));
  }
  const steps = run.timeline.map(([time, count]) => `H${x(time).toFixed(1)}V${y(count).toFixed(1)}`);
  const line = `M${left} ${bottom}${steps.join('')}H${right}`;
  chart.append(
    shape('path', { class: 'area', d: `${line}V${bottom}Z` }),
    shape('path', { class: 'curve', d: line }),
    shape('circle', { cx: x(lastTime), cy: y(covered), r: 3.5 }),
  );
  return fill(box, chart);
}


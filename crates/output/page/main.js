// Navigation. The address holds the view, so every view can be linked to.

let shownAddress;

/** The file, line, branch and finding that an address asks for, as far as they exist. */
function viewOf(address) {
  const asked = new URLSearchParams(address.slice(1));
  const finding = findings.find((one) => one.id === asked.get('finding'));
  if (finding) return { file: finding.place?.file ?? source.view.file ?? listedFiles[0], line: finding.place?.line, finding };
  const branch = branches.get(Number(asked.get('branch') ?? NaN));
  const line = Number.parseInt(asked.get('line'), 10) || undefined;
  // Another run numbers its branches differently, and then the line is the better guide.
  if (branch && (!line || (line === branch.line && asked.get('file') === branch.file.name))) {
    return { file: branch.file, line: branch.line, branch };
  }
  const named = files.find((file) => file.name === asked.get('file'));
  const file = named ?? listedFiles.reduce((best, next) => (next.total > best.total ? next : best), listedFiles[0]);
  const hasLine = file && (named || !asked.has('file')) && line > 0 && (!file.text || line <= lineCount(file));
  return { file, line: hasLine ? line : undefined };
}

function showView(address) {
  if (address === shownAddress) return;
  shownAddress = address;
  const view = viewOf(address);
  source.view.file?.entry?.removeAttribute('aria-current');
  view.file?.entry?.setAttribute('aria-current', 'page');
  const list = byId('files');
  const top = view.file?.entry?.offsetTop;
  if (top < list.scrollTop || top > list.scrollTop + list.clientHeight - 50) list.scrollTop = top;
  fill(byId('file-name'), view.file ? [view.file.name, ' ', element('span.quiet', shareOf(view.file))] : 'No source');
  source.show(view);
  // The link that led here may be about to go, and the keyboard's place with it.
  if (byId('details').contains(document.activeElement)) source.box.focus({ preventScroll: true });
  showDetails(view);
  showStep();
}

/** Moves to a view without adding to the browser's history. */
function go(view) {
  const address = `#${new URLSearchParams(view)}`;
  showView(address);
  location.replace(address);
}

const stops = () => (byId('only-reached').checked ? stuck : uncovered);

function showStep() {
  const index = stops().indexOf(source.view.branch);
  const total = `${number(stops().length)} uncovered`;
  fill(byId('step'), index < 0 ? total : `${number(index + 1)} of ${total}`);
  for (const id of ['previous', 'next']) byId(id).disabled = stops().length === 0;
}

/** Goes to the next uncovered branch, or to the one before, and wraps around. */
function step(isForward) {
  if (stops().length === 0) return;
  const { file, line = 0, branch } = source.view;
  const isBefore = (stop) => {
    if (branch) return isForward ? stop.order <= branch.order : stop.order < branch.order;
    return stop.file === file ? stop.line < line : files.indexOf(stop.file) < files.indexOf(file);
  };
  const index = countWhile(stops(), isBefore) - (isForward ? 0 : 1);
  go(viewOfBranch(stops().at(index % stops().length)));
  showBench();
}

function showBench() {
  byId('bench').scrollIntoView({ block: 'nearest' });
}

function moveLine(event) {
  const { file, line } = source.view;
  const page = Math.floor(source.box.clientHeight / ROW_HEIGHT) - 4;
  const moves = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity };
  if (!file?.text || !(event.key in moves) || event.altKey || event.shiftKey) return;
  event.preventDefault();
  go({ file: file.name, line: Math.max(1, Math.min((line ?? 0) + moves[event.key], lineCount(file))) });
}

function chooseLine(event) {
  const row = event.target.closest('.row');
  if (!row || !getSelection().isCollapsed) return;
  const [file, line] = [source.view.file, Number(row.dataset.line)];
  const offset = Number(event.target.closest('.decision')?.dataset.offset);
  const own = decisionsOn(file, line).find((decision) => decision.offset === offset)?.branches;
  go(own ? viewOfBranch(own.find((branch) => !isCovered(branch)) ?? own[0]) : viewOfLine({ file, line }));
}

showHeader();
showFigures();
showFindings();
showMcdc();
showMutants();
showTable();
showFiles();
drawChart();
showView(location.hash);
if (location.hash) showBench();

addEventListener('hashchange', () => showView(location.hash));
addEventListener('resize', () => {
  drawChart();
  source.draw();
});
addEventListener('keydown', (event) => {
  const isPlain = !event.ctrlKey && !event.metaKey && !event.altKey;
  if (isPlain && (event.key === 'n' || event.key === 'p')) step(event.key === 'n');
});
for (const id of ['findings', 'mcdc', 'mutants', 'table']) byId(id).addEventListener('click', (event) => event.target.closest('a') && showBench());
byId('next').addEventListener('click', () => step(true));
byId('previous').addEventListener('click', () => step(false));
byId('only-reached').addEventListener('change', showStep);
source.box.addEventListener('scroll', () => source.draw());
source.box.addEventListener('keydown', moveLine);
source.box.addEventListener('click', chooseLine);

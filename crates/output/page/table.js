// The table of files and functions, and the functions that the entry cannot reach.

/** With more functions than this, the files start folded. */
const UNFOLDED = 30;

function shareCell(counts) {
  if (counts.total === 0) return element('td.quiet', '–');
  return element('td', element('span.share', element('span', `${number(counts.covered)} of ${number(counts.total)}`), element('span', percent(counts))), bar({ stuck: 0, ...counts }));
}

function functionRow(one) {
  const calls = one.tests > 0 ? element('td', counted(one.tests, 'test')) : element('td.unreached', one.tests === 0 ? 'never called' : 'cannot be reached');
  const name = element('th', link(viewOfLine(one), element('code', one.name)));
  name.scope = 'row';
  return element('tr.function', name, calls, shareCell(one.lineShare), shareCell(one.branchShare));
}

/** A file's row. Those of its functions exist only while it is unfolded. */
function fileRows(file, isUnfolded) {
  const body = element('tbody');
  const fold = button('', () => show(fold.ariaExpanded !== 'true'));
  fold.ariaLabel = 'Show the functions';
  fold.disabled = file.functions.length === 0;
  const name = element('th', fold, link({ file: file.name }, file.name));
  name.scope = 'rowgroup';
  const called = { covered: file.functions.filter((one) => one.tests > 0).length, total: file.functions.length };
  body.append(element('tr', name, shareCell(called), shareCell(lineShare([...file.lines.values()])), shareCell(file)));
  const show = (isOpen) => {
    fold.ariaExpanded = isOpen;
    while (body.rows.length > 1) body.lastChild.remove();
    if (isOpen) file.functions.forEach((one) => body.append(functionRow(one)));
  };
  show(isUnfolded);
  return body;
}

function showTable() {
  byId('table').hidden = functions.length === 0;
  const head = element('thead', element('tr', ['Name', 'Functions called', 'Lines run', 'Branches taken'].map((title) => element('th', title))));
  const name = (one) => {
    const made = link(viewOfLine(one), element('code', one.name));
    made.title = position(one);
    return made;
  };
  fill(
    byId('table'),
    element('h2', 'Files and functions'),
    element('div.scrolled', element('table', head, listedFiles.map((file) => fileRows(file, functions.length <= UNFOLDED)))),
    outOfReach.length > 0 && [
      element('h3', 'Cannot be reached from the entry ', element('span.quiet', 'no input runs these, so they need another harness')),
      element('div.names', someOf(outOfReach, 40, name)),
    ],
  );
}

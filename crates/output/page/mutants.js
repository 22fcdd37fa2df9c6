// The mutants that the unit tests do not catch.

const mutants = summary.mutants;
const survivors = run.survivors.map(([[index, line, column], change, reached]) => ({ file: files[index], line, column, change, reached }));
const survivorsByLine = new Map(files.map((file) => [file, new Map()]));
for (const survivor of survivors) {
  const lines = survivorsByLine.get(survivor.file);
  lines.set(survivor.line, [...(lines.get(survivor.line) ?? []), survivor]);
}

const survivorsOn = (file, line) => survivorsByLine.get(file).get(line) ?? [];

/** A change, with what is between backticks as code. */
const changeOf = ({ change }) => change.split('`').map((piece, index) => (index % 2 ? element('code', piece) : piece));

/** The mark at the end of a line that tests run, and whose mistakes they may miss. */
function survivorBadge(file, line) {
  const some = survivorsOn(file, line).filter((one) => one.reached);
  return some.length > 0 && element('span.survivor-badge.partial', counted(some.length, 'survivor'));
}

function survivorCard(file, line) {
  const some = survivorsOn(file, line);
  const entry = (one) => element('div.entry.partial', element('span.verdict', `Column ${one.column}`), changeOf(one));
  return some.length > 0 && element(
    'section.survivors',
    element('h4', some[0].reached ? 'Every unit test passes if' : 'No unit test runs this line, so all pass if'),
    someOf(some, 20, entry),
  );
}

function showMutants() {
  byId('mutants').hidden = !mutants.total;
  if (!mutants.total) return;
  const reached = survivors.filter((one) => one.reached);
  const rest = [
    `${counted(mutants.tests, 'unit test')} catch ${number(mutants.covered)} of ${number(mutants.total)}`,
    survivors.length > reached.length && `${number(survivors.length - reached.length)} are on lines that none runs`,
    mutants.untried > 0 && `${number(mutants.untried)} were not tried`,
  ];
  const row = (one) => link(viewOfLine(one), element('code', position(one)), element('span.names', element('span', changeOf(one))));
  fill(
    byId('mutants'),
    element('h2', 'Mutants ', element('span.quiet', rest.filter(Boolean).join(' · '))),
    reached.length > 0 && element('p.quiet', 'The tests pass with each of these changes. Some change nothing that can be seen.'),
    someOf(reached, 8, row),
  );
}

// The parts of the page that do not change: figures, findings and the list of files.

const STOP_REASONS = {
  time: 'the time ran out',
  executions: 'the executions were done',
  signal: 'it was interrupted',
  covered: 'every branch was covered',
  exhausted: 'nothing was left to try',
  no_input: 'the program read no input',
  error_reached: 'reach_error was called',
};

function showHeader() {
  const program = summary.config?.program ?? '';
  fill(byId('program'), program);
  document.title = `${byId('program').textContent} – Slalom report`;
  fill(byId('command'), commandLine(run.command));
  const notice = (text) => element('p.notice', text.charAt(0).toUpperCase(), text.slice(1), '.');
  fill(byId('warnings'), someOf(summary.warnings ?? [], 3, notice));
  const reason = STOP_REASONS[summary.stop_reason];
  fill(
    byId('footer'),
    `Slalom ${summary.slalom_version ?? ''}. `,
    reason && `The search ended because ${reason}. `,
    'Commands are to be run in ', element('code', run.directory), '.',
  );
}

function showFigures() {
  const outside = listedFiles.reduce((sum, file) => sum + file.unmeasured.length, 0);
  const rest = [
    whole.stuck > 0 && `${number(whole.stuck)} reached but not taken`,
    uncovered.length > whole.stuck && `${number(uncovered.length - whole.stuck)} never reached`,
  ];
  fill(
    byId('headline'),
    whole.total === 0
      ? element('p', 'The code that the program can reach has no branches.')
      : [element('p', element('strong', percent(whole)), ` ${number(whole.covered)} of ${counted(whole.total, 'branch', 'branches')}`), bar(whole)],
    element('p.quiet', rest.filter(Boolean).join(' · ')),
    outside > 0 && element('p.quiet', `Not counted: the branches of ${counted(outside, 'function')} out of the entry's reach`),
  );
  const lines = lineShare(files.flatMap((file) => [...file.lines.values()]));
  byId('other-lines').hidden = lines.total > 0;
  const figures = {
    ...(lines.total > 0 && { Lines: percent(lines) }),
    ...(mcdc.length > 0 && { 'MC/DC': percent(mcdcShare(outsideMacros)) }),
    ...(mutants.total > 0 && { Mutants: percent(mutants) }),
    Findings: number(findings.length),
    Tests: number(summary.tests ?? run.tests.length),
    Executions: rounded(summary.executions ?? 0),
    Search: duration(summary.search_seconds ?? 0),
  };
  const figure = ([name, value]) => element('div', element('dt', name), element('dd', value));
  fill(byId('figures'), Object.entries(figures).map(figure));
}

function findingTitle(finding) {
  return [element('span.kind', finding.kind), finding.known && element('span.known', 'known')];
}

function showFindings() {
  const row = (finding) => {
    const where = finding.place ? position(finding.place) : [finding.file, finding.line].filter(Boolean).join(':');
    return link(
      { finding: finding.id },
      element('span', findingTitle(finding)),
      element('span.message', finding.message),
      element('code', where, finding.function && ` in ${finding.function}`),
    );
  };
  const error = summary.error_test && ['A test calls reach_error: ', element('code', summary.error_test), '.'];
  fill(
    byId('findings'),
    element('h2', 'Findings'),
    someOf(findings, 8, row),
    error && element('p.quiet', error),
  );
  byId('findings').hidden = findings.length === 0 && !error;
}

const shareOf = (file) => (file.total ? `${number(file.covered)} of ${number(file.total)}` : 'no branch in reach');

function showFiles() {
  const entry = (file) => {
    file.entry = link(
      { file: file.name },
      element('span.name', file.name.split(/(?<=\/)/).map((piece) => [piece, element('wbr')])),
      element('span.share', element('span', shareOf(file)), element('span', percent(file))),
      bar(file),
    );
    return file.entry;
  };
  fill(byId('files'), listedFiles.map(entry));
  byId('bench').classList.toggle('one-file', listedFiles.length <= 1);
}


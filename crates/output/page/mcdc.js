// MC/DC: each decision's conditions, test vectors and independence pairs.

const NOT_MEASURED = {
  unreachable: 'No run can evaluate this decision, or clang 19 does not measure it.',
  too_large: 'This decision has too many test vectors to be measured.',
};

/** Every decision with `&&` or `||`, in the order of the source. */
const mcdc = run.decisions.map(({ place: [index, line], ...rest }) => {
  const needed = rest.conditions.filter((condition) => !condition.constant);
  return { ...rest, file: files[index], line, covered: needed.filter((condition) => condition.pair).length, total: needed.length };
});
const mcdcByLine = new Map(files.map((file) => [file, new Map()]));
for (const decision of mcdc) {
  const lines = mcdcByLine.get(decision.file);
  lines.set(decision.line, [...(lines.get(decision.line) ?? []), decision]);
}

/** The figure leaves these out, as that of `llvm-cov report` does. */
const inMacros = mcdc.filter((one) => one.in_macro);
const outsideMacros = mcdc.filter((one) => !one.in_macro);

const mcdcOn = (file, line) => mcdcByLine.get(file).get(line) ?? [];
const mcdcShare = (some) => ({
  covered: some.reduce((sum, one) => sum + one.covered, 0),
  total: some.reduce((sum, one) => sum + one.total, 0),
});

function mcdcState(some) {
  if (some.every((one) => one.covered === one.total)) return 'covered';
  return some.some((one) => one.vectors.length > 0) ? 'partial' : 'unreached';
}

/** The mark at the end of a line that has decisions. */
function mcdcBadge(file, line) {
  const some = mcdcOn(file, line);
  const { covered, total } = mcdcShare(some);
  return some.length > 0 && element(`span.mcdc-badge.${mcdcState(some)}`, `MC/DC ${covered}/${total}`);
}

function conditionEntry({ text, constant, pair }, index) {
  const [state, words] = constant ? ['', 'Constant'] : pair ? ['covered', `V${pair[0] + 1} and V${pair[1] + 1}`] : ['unreached', 'No pair'];
  return element(`div.entry.${state}`, element('span.verdict', words), element('span.quiet', `C${index + 1} `), text ? element('code', text) : element('span.quiet', "no text, as in a system header's macro"));
}

function vectorCard({ values, result, outcome, count, tests }, index) {
  const example = run.tests[run.examples[outcome]];
  const value = (letter, at) => element('span', element('small', `C${at + 1}`), letter === '-' ? '–' : letter);
  return element(
    'details.branch.vector',
    element('summary', element('span.verdict', result ? 'true' : 'false'), `V${index + 1} `, element('code.values', [...values].map(value)), element('span.quiet', ` by ${count === 1 ? tests[0] : counted(count, 'test')}`)),
    element('p.names', tests.map((name) => element('code', name)), count > tests.length && element('span', `and ${number(count - tests.length)} more`)),
    example && testCard('For example ', example),
  );
}

function mcdcCard(decision) {
  const { state, conditions, vectors, covered, total } = decision;
  return element(
    'section.mcdc',
    element('h4', `MC/DC: ${covered} of ${counted(total, 'condition')} shown by a pair of test vectors`),
    someOf(conditions, 20, conditionEntry),
    vectors.length === 0 && element('p.quiet', NOT_MEASURED[state] ?? 'No test evaluates this decision.'),
    someOf(vectors, 20, vectorCard),
  );
}

/** The decisions that lack a pair, those that tests evaluate first. */
function showMcdc() {
  byId('mcdc').hidden = mcdc.length === 0;
  const shown = (some) => `${number(mcdcShare(some).covered)} of ${counted(mcdcShare(some).total, 'condition')} shown`;
  const open = withFirst(mcdc.filter((one) => one.covered < one.total), (one) => one.vectors.length > 0);
  const row = (decision) => {
    const missing = decision.conditions.map(({ text, constant, pair }, index) => !constant && !pair && element('code', text || `C${index + 1}`));
    const what = decision.state === 'measured' ? [element('span', 'No pair for'), missing] : NOT_MEASURED[decision.state];
    return link(viewOfLine(decision), element('code', position(decision)), element('span.names', what));
  };
  fill(
    byId('mcdc'),
    element('h2', 'MC/DC ', element('span.quiet', shown(outsideMacros), inMacros.length > 0 && `, and inside macros ${shown(inMacros)}`)),
    someOf(open, 8, row),
  );
}

// What is known about the chosen line: its findings, and each branch's test or obstacle.

const EXCERPT = { before: 60, after: 50 };
const DEFINITION = /#[ \t]*define[ \t]+(\w+)/g;

const withFirst = (items, isFirst) => [...items.filter(isFirst), ...items.filter((item) => !isFirst(item))];

function showDetails({ file, line, branch, finding }) {
  const panel = byId('details');
  panel.scrollTop = 0;
  if (!line) return fill(panel, finding ? findingCard(finding) : introduction(file));
  const found = withFirst(findingsOn(file, line), (one) => one === finding);
  const decisions = withFirst(decisionsOn(file, line), (decision) => decision.branches.includes(branch));
  return fill(
    panel,
    element('h3', link(viewOfLine({ file, line }), `Line ${line}`)),
    file.lines.get(line) > 0 && element('p.runs', `Run by ${counted(file.lines.get(line), 'test')}.`),
    someOf(found, 5, findingCard),
    survivorCard(file, line),
    someOf(mcdcOn(file, line), 5, mcdcCard),
    someOf(decisions, 12, (decision) => decisionCard(decision, branch)),
    decisions.length === 0 && found.length === 0 && element('p.quiet', withoutBranch(file, line)),
  );
}

function withoutBranch(file, line) {
  if (functions.length === 0) return 'This line has no branch, so nothing says whether it ran.';
  return {
    covered: 'This line has no branch.',
    unreached: 'No test runs this line.',
    unmeasured: 'Nothing can call this function from the entry.',
  }[stateOfStatement(file, line)] ?? 'This line has no statement.';
}

/** The macro that a decision comes from, if it seems to: all of its branches are then at the macro's name. */
function macroOf({ token, branches: own }) {
  run.macros ??= new Set(files.flatMap((file) => [...(file.text ?? '').matchAll(DEFINITION)].map((found) => found[1])));
  const hasSeveral = own.length > 2 && /^\w/.test(token) && !KEYWORDS.has(token);
  return (hasSeveral || run.macros.has(token) || token === 'assert' || /^[A-Z][A-Z\d_]+$/.test(token)) && token;
}

/** With no line chosen: the uncovered branches that most others wait for, once for each macro and each other decision. */
function introduction(file) {
  const open = (file?.branches ?? []).filter((branch) => branch.stuck || (!file.text && !isCovered(branch)));
  open.sort((a, b) => b.blocks - a.blocks);
  const groups = new Map();
  for (const branch of open) {
    const key = macroOf(decisionOf(branch)) || decisionOf(branch);
    if (groups.has(key)) groups.get(key).push(branch);
    else groups.set(key, [branch]);
  }
  const entry = ([key, [branch, ...others]]) => {
    const elsewhere = new Map(others.filter((other) => other.line !== branch.line).map((other) => [other.line, other]));
    const lineLink = (other) => link(viewOfBranch(other), `Line ${other.line}`);
    return element(
      `div.entry.${stateOf([branch])}`,
      element('span.verdict', verdict(branch)),
      lineLink(branch),
      excerpt(decisionOf(branch)),
      element('p.quiet', 'Needs ', element('code.label', branch.label), branch.blocks > 0 && `, with ${number(branch.blocks)} more behind it`),
      others.length > 0 && element(
        'p.quiet.names',
        element('span', `Also ${counted(others.length, 'other branch', 'other branches')} of `, typeof key === 'string' ? element('code', key) : 'this decision'),
        someOf([...elsewhere.values()], 8, lineLink),
      ),
    );
  };
  if (open.length === 0) return element('p.quiet', 'Choose a line to see its branches, and a test for each.');
  return [element('h3', 'Where the search stopped'), someOf([...groups], 20, entry)];
}

function verdict(branch) {
  if (isCovered(branch)) return 'Covered';
  if (!branch.stuck) return 'Never reached';
  if (branch.stuck.depends === false) return 'Independent of input';
  const gap = branch.stuck.closest?.gap;
  return gap ? `Missed by ${gap}` : 'Never taken';
}

/** The text around a decision. */
function excerpt(decision) {
  const { file, line, column } = decision.branches[0];
  if (!decision.token) return element('p.quiet', `Column ${column}`);
  const [start, end] = boundsOf(file, line);
  let from = Math.max(start, decision.offset - EXCERPT.before);
  const isCut = from > start;
  while (from < decision.offset && ' \t'.includes(file.text[from])) from += 1;
  const to = Math.min(end, decision.offset + EXCERPT.after);
  return element('code.excerpt', isCut && '…', codeOf(file, line, from, to, { line, column }), to < end && '…');
}

function decisionCard(decision, chosen) {
  const own = decision.branches;
  const open = chosen ?? own.find((branch) => !isCovered(branch)) ?? own[0];
  const ordered = own.length > 6 ? withFirst(own, (branch) => branch === open) : own;
  return element('section', excerpt(decision), someOf(ordered, 20, (branch) => branchCard(branch, branch === open)));
}

function branchCard(branch, isOpen) {
  const card = element(
    `details.branch.${stateOf([branch])}`,
    element('summary', element('code', branch.label), element('span.verdict', verdict(branch))),
    isCovered(branch) ? testCard('Taken by ', run.tests[branch.test]) : reason(branch),
  );
  card.open = isOpen;
  return card;
}

function reason(branch) {
  if (!branch.stuck) {
    if (!branch.unreached) return element('p', 'No test came to this decision.');
    const [blocker, isGuess] = [branches.get(branch.unreached[0]), branch.unreached[1]];
    return element(
      'p',
      `No test came to this decision. ${isGuess ? 'It probably lies' : 'It lies'} behind `,
      element('code.label', blocker.label), ' at ', link(viewOfBranch(blocker), position(blocker)), ', which no test takes.',
    );
  }
  const { test, depends, closest } = branch.stuck;
  const sentences = [
    'Tests come here, and none goes this way.',
    depends === true && closest && 'The operands change with the input.',
    depends === null && 'The search did not learn whether input moves the operands.',
    depends === false && 'No input was seen to change the operands.',
    branch.blocks > 0 && `${counted(branch.blocks, 'more branch lies', 'more branches lie')} behind it.`,
  ];
  return [
    element('p', sentences.filter(Boolean).join(' ')),
    closest && [
      element('h4', `The closest operands, as ${closest.type}`),
      element('p.operands', element('code', closest.left), element('span', element('small', 'must be'), element('code', closest.relation)), element('code', closest.right)),
    ],
    testCard('Reached by ', run.tests[test]),
  ];
}

function inputList(parts) {
  if (parts.length === 0) return element('p.quiet', 'It has no input.');
  return element('dl.input', parts.map(([name, text]) => [element('dt', name), element('dd', element('code', text))]));
}

function testCard(lead, test) {
  const name = test.path.split('/').at(-1);
  return [element('h4', lead, element('code', name), test.ending !== 'returned from main' && `, which ${test.ending}`), inputList(test.input), commandLine(test.command)];
}

function findingCard(finding) {
  const frame = (entry, index) => {
    const place = finding.frames[index];
    const where = place ? link(viewOfLine(place), position(place)) : [entry.file, entry.line].filter(Boolean).join(':');
    return element('p.frame', element('code', entry.function || '?'), ' ', where);
  };
  return element(
    'section.finding',
    element('p', findingTitle(finding), ' ', element('span.quiet', finding.id)),
    element('p', finding.message),
    finding.source && !finding.place?.file.text && element('code.block', finding.source),
    finding.stack?.length > 0 && [element('h4', 'Stack'), someOf(finding.stack, 8, frame)],
    finding.input && [element('h4', finding.calls ? 'Calls' : 'Input'), (finding.calls ?? finding.input).split('\n').map((text) => element('code.block', text))],
    finding.command && commandLine(finding.command),
  );
}


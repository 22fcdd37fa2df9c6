// The run, indexed for the views.

const run = JSON.parse(byId('content').textContent);
const summary = run.summary ?? {};
const whole = { covered: 0, stuck: 0, total: run.branches.length };

const files = run.files.map((file) => ({
  ...file,
  name: file.name || '(no position)',
  covered: 0,
  stuck: 0,
  total: 0,
  branches: [],
  findings: [],
  functions: [],
  /** For each line that has a statement, how many tests run it. */
  lines: new Map(),
}));
for (const [index, line, tests] of run.lines) files[index].lines.set(line, Math.max(tests, files[index].lines.get(line) ?? 0));

/** Every branch by its id, in the order of the source. */
const branches = new Map();
for (const [[index, line, column], id, label, { test, stuck, unreached }] of run.branches) {
  const file = files[index];
  const branch = { file, line, column, id, label, order: branches.size, blocks: 0, test, stuck, unreached };
  branches.set(id, branch);
  file.branches.push(branch);
  file.total += 1;
  for (const counts of [file, whole]) {
    if (isCovered(branch)) counts.covered += 1;
    if (branch.stuck) counts.stuck += 1;
  }
}

const uncovered = [...branches.values()].filter((branch) => !isCovered(branch));
const stuck = uncovered.filter((branch) => branch.stuck);
for (const branch of uncovered) {
  if (branch.unreached) branches.get(branch.unreached[0]).blocks += 1;
}

const findings = run.places.map((places, index) => {
  const [place, ...frames] = places.map((at) => at && { file: files[at[0]], line: at[1], column: at[2] });
  const finding = { ...summary.findings[index], place, frames };
  finding.id = String(finding.id ?? index + 1);
  place?.file.findings.push(finding);
  return finding;
});

/** Every function, in the order of the source. `tests` is null if the entry cannot reach it. */
const functions = run.functions.map(({ name, place: [index, line], tests, lines }) => {
  const own = lines.map((at) => run.lines[at]);
  // Another function may share a line, but only one that can be reached has branches.
  const inside = tests === null ? [] : own.flatMap(([file, at]) => branchesOn(files[file], at));
  const branchShare = { covered: inside.filter(isCovered).length, stuck: inside.filter((branch) => branch.stuck).length, total: inside.length };
  const one = { name, file: files[index], line, tests, branchShare, lineShare: lineShare(own.map(([, , count]) => tests && count)) };
  one.file.functions.push(one);
  return one;
});
const outOfReach = functions.filter((one) => one.tests === null);

const listedFiles = files
  .filter((file) => file.total > 0 || file.lines.size > 0 || file.compiled || file.findings.length > 0)
  .sort((a, b) => a.name.localeCompare(b.name));

/** How many of some lines have run, given the number of tests for each. */
function lineShare(counts) {
  return { covered: counts.filter((count) => count > 0).length, total: counts.length };
}

function isCovered(branch) {
  return branch.test !== undefined;
}

/** `covered`, `partial` or `unreached`, for some branches together. */
function stateOf(some) {
  if (some.every(isCovered)) return 'covered';
  return some.some((branch) => isCovered(branch) || branch.stuck) ? 'partial' : 'unreached';
}

function branchesOn(file, line) {
  const [start, end] = [line, line + 1].map((limit) => countWhile(file.branches, (branch) => branch.line < limit));
  return file.branches.slice(start, end);
}

/** The branches of one line, as a list for each column. */
function byColumn(some) {
  const groups = [];
  for (const branch of some) {
    if (groups.at(-1)?.[0].column === branch.column) groups.at(-1).push(branch);
    else groups.push([branch]);
  }
  return groups;
}

const findingsOn = (file, line) => file.findings.filter((finding) => finding.place.line === line);

function isUnmeasured(file, line) {
  return file.unmeasured[countWhile(file.unmeasured, ([, last]) => last < line)]?.[0] <= line;
}

/** The colour of a line that has no branch. */
function stateOfStatement(file, line) {
  if (file.lines.get(line) > 0) return 'covered';
  if (isUnmeasured(file, line)) return 'unmeasured';
  return file.lines.has(line) ? 'unreached' : '';
}

const viewOfLine = ({ file, line }) => ({ file: file.name, line });
const viewOfBranch = (branch) => ({ ...viewOfLine(branch), branch: branch.id });
const position = ({ file, line }) => `${file.name}:${line}`;


<?xml version="1.0"?>
<!DOCTYPE benchmark PUBLIC "+//IDN sosy-lab.org//DTD BenchExec benchmark 3.30//EN" "https://www.sosy-lab.org/benchexec/benchmark-3.30.dtd">
<benchmark tool="toolinfo.slalom" timelimit="10 s">
  <resultfiles>**/test-suite/*</resultfiles>
  <rundefinition name="coverage-error-call">
    <propertyfile>coverage-error-call.prp</propertyfile>
  </rundefinition>
  <rundefinition name="coverage-branches">
    <propertyfile>coverage-branches.prp</propertyfile>
  </rundefinition>
  <tasks name="example">
    <include>*.yml</include>
  </tasks>
</benchmark>

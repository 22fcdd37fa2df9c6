<?xml version="1.0" encoding="UTF-8" standalone="no"?>
<!DOCTYPE testcase PUBLIC "+//IDN sosy-lab.org//DTD test-format testcase 1.1//EN" "https://sosy-lab.org/test-format/testcase-1.1.dtd">
<!-- Slalom wrote this file as test-000001.xml -->
<!-- Ending: exit 0 -->
<testcase>
  <input type="unsigned int">0</input>
</testcase>

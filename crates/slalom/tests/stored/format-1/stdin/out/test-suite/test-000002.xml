<?xml version="1.0" encoding="UTF-8" standalone="no"?>
<!DOCTYPE testcase PUBLIC "+//IDN sosy-lab.org//DTD test-format testcase 1.1//EN" "https://sosy-lab.org/test-format/testcase-1.1.dtd">
<!-- Slalom wrote this file as test-000002.xml -->
<!-- Ending: exit 2 -->
<testcase>
  <input type="unsigned int">1</input>
  <input type="unsigned char">47</input>
</testcase>

<?xml version="1.0" encoding="UTF-8" standalone="no"?>
<!DOCTYPE testcase PUBLIC "+//IDN sosy-lab.org//DTD test-format testcase 1.1//EN" "https://sosy-lab.org/test-format/testcase-1.1.dtd">
<!-- Slalom wrote this file as findings/5e712d663f.xml -->
<testcase>
  <input type="int">99</input>
</testcase>

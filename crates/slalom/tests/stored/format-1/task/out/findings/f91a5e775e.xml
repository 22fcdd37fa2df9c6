<?xml version="1.0" encoding="UTF-8" standalone="no"?>
<!DOCTYPE testcase PUBLIC "+//IDN sosy-lab.org//DTD test-format testcase 1.1//EN" "https://sosy-lab.org/test-format/testcase-1.1.dtd">
<!-- Slalom wrote this file as findings/f91a5e775e.xml -->
<testcase>
  <input type="int">12</input>
</testcase>

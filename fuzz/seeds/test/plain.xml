<?xml version="1.0" encoding="UTF-8" standalone="no"?>
<!DOCTYPE testcase PUBLIC "+//IDN sosy-lab.org//DTD test-format testcase 1.1//EN" "https://sosy-lab.org/test-format/testcase-1.1.dtd">
<testcase coversError="true">
  <input type="int">-7</input>
  <!-- a comment -->
  <input>0xffUL</input>
  <input>017</input>
  <input>'\x41'</input>
  <input>1.5e-3f</input>
  <input>-inf</input>
</testcase>

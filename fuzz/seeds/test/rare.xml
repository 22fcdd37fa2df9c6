<testcase><input>-0x1.8p-1030</input><input>nan(1)</input><input>'&lt;'</input><input>&#49;<![CDATA[2]]></input></testcase>

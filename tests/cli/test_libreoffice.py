"""The workbook round trip through LibreOffice Calc, which a Basic macro operates."""

import shutil
import subprocess
import unittest
from xml.sax.saxutils import escape

from test_import import INPUT, ImportCase

TIMEOUT_SECONDS = 300
MACRO_URL = "macro:///Standard.Test.EditWorkbook"
SETTINGS = """<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Setup/Office">
<prop oor:name="ooSetupInstCompleted"><value>true</value></prop></item>
<item oor:path="/org.openoffice.UserProfile/Data">
<prop oor:name="givenname"><value>Accounts</value></prop></item>
</oor:items>"""
LIBRARY_NAMESPACE = 'xmlns:library="http://openoffice.org/2000/library"'
LIBRARIES = f"""<library:libraries {LIBRARY_NAMESPACE}>
<library:library library:name="Standard" library:link="false"/></library:libraries>"""
LIBRARY = f"""<library:library {LIBRARY_NAMESPACE} library:name="Standard">
<library:element library:name="Test"/></library:library>"""
MODULE = """<script:module xmlns:script="http://openoffice.org/2000/script" script:name="Test"
script:language="StarBasic">{}</script:module>"""
# The columns are File, Line, Problem, At stake, Unit, Decision, Note, id, customer, amount, on.
MACRO = """
Function MakeProperty(key, value)
    Dim result As New com.sun.star.beans.PropertyValue
    result.Name = key
    result.Value = value
    MakeProperty = result
End Function

Sub EditWorkbook
    On Error GoTo Finish
    book = StarDesktop.loadComponentFromURL("DIRECTORY/out.xlsx", "_blank", 0, _
                                            Array(MakeProperty("Hidden", True)))
    asWorkbook = Array(MakeProperty("FilterName", "Calc MS Excel 2007 XML"))
    book.storeToURL("DIRECTORY/resaved.xlsx", asWorkbook)
    sheet = book.Sheets.getByName("Quarantined")
    Dim keys(0) As New com.sun.star.table.TableSortField
    keys(0).Field = 1
    keys(0).IsAscending = False
    sheet.getCellRangeByName("A1:M7").sort( _
        Array(MakeProperty("SortFields", keys()), MakeProperty("ContainsHeader", True)))
    ' Rows 2 to 7 now have lines 8 to 3.
    sheet.getCellRangeByName("J7").setValue(20.5)
    sheet.getCellRangeByName("G7").setString("letter O")
    sheet.getCellRangeByName("K6").setString("28/02/2025")
    sheet.getCellRangeByName("J6").setValue(30)
    sheet.getCellRangeByName("F5").setString("drop")
    sheet.Rows.getByIndex(4).IsVisible = False
    sheet.Rows.removeByIndex(2, 1)
    book.storeAsURL("DIRECTORY/back.xlsx", asWorkbook)
    book.close(True)
Finish:
    StarDesktop.terminate()
End Sub
"""


@unittest.skipUnless(shutil.which("soffice"), "LibreOffice is not installed")
class LibreOffice(ImportCase):
    def run_macro(self):
        """Start LibreOffice on a private profile that contains MACRO, and wait for its exit."""
        macro = escape(MACRO.replace("DIRECTORY", self.directory.as_uri()))
        self.write_file("profile/user/registrymodifications.xcu", SETTINGS)
        self.write_file("profile/user/basic/script.xlc", LIBRARIES)
        self.write_file("profile/user/basic/Standard/script.xlb", LIBRARY)
        self.write_file("profile/user/basic/Standard/Test.xba", MODULE.format(macro))
        profile = f"-env:UserInstallation={(self.directory / 'profile').as_uri()}"
        subprocess.run(
            ["soffice", profile, "--headless", "--norestore", MACRO_URL],
            env=self.env | {"HOME": str(self.directory)},
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
            check=True,
        )

    def test_sorted_and_edited_workbook_imports_expected_total(self):
        self.clean_and_export(INPUT + '007," é \x01_x0041_\r\n=b ",?,\t1e3\n')
        self.run_macro()
        self.assertIn("Nothing to import", self.run_rowcall("import", "resaved.xlsx"))
        self.run_rowcall("clean", "back.xlsx", "-r", "feed.json", expected_exit_code=2)
        self.assert_stderr_contains("rowcall import")
        result = self.run_json("import", "back.xlsx")
        self.assertEqual(result["last_editor"], "Accounts")
        self.assertEqual(
            [(row["line"], row["message"]) for row in result["accepted"]],
            [(3, 'amount "2O.00" → "20.5"'), (4, 'on "31/02/2025" → "28/02/2025"'), (5, "drop")],
        )
        report = self.run_json("replay")
        self.assertEqual(report["totals"]["amount"][""]["clean"], "150.50")
        self.assertEqual(report["rows"], {"in": 7, "clean": 3, "quarantined": 3, "dropped": 1})
        self.assertEqual(self.run_json("import", "back.xlsx")["decisions"], [])

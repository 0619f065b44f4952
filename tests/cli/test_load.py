"""rowcall load makes a table equal to the clean rows of the current runs, in both databases."""

import shutil
import signal
import stat

import databases
import faults
import harness
from databases import quote_identifier

PASSWORD = "s3cr3tword"


class LoadTests:
    """The tests for both databases. `target` is set by the subclass."""

    def setUp(self):
        super().setUp()
        self.write_file("feed.json", harness.BASE_RULES)

    def clean_text(self, text, *arguments, **kwargs):
        self.write_file("in.csv", text)
        return self.run_clean("in.csv", *arguments, **kwargs)

    def get_load_command(self, *arguments, table="sales"):
        return ("load", self.target.location, "--table", table, *arguments)

    def run_load(self, *arguments, table="sales", **kwargs):
        return self.run_rowcall(*self.get_load_command(*arguments, table=table), **kwargs)

    def select_rows(self, columns="id, amount", table="sales"):
        rows = self.target.run_sql(f"SELECT {columns} FROM {quote_identifier(table)}")
        return sorted(rows, key=str)

    def test_values_are_exact_and_empty_cells_are_null(self):
        columns = harness.BASE_RULES["columns"] + [
            {"name": "count", "type": "integer"}, {"name": "day", "type": "date"},
            {"name": "time", "type": "datetime"}, {"name": "note"},
        ]
        self.write_file("feed.json", harness.BASE_RULES | {"columns": columns})
        note = 'Zoë, "quoted"\n\\.\n\\N'
        self.clean_text([
            [column["name"] for column in columns],
            ["0041200", "900719925474099301.01", "-999999999999999999", "6 Mar 2025",
             "2025-03-06T10:15:00+01:00", note],
            ["1e5", "", "", "", "", ""],
        ])
        self.run_load()
        first, second = self.select_rows("*")
        self.assertEqual(first[:4], ("0041200", "900719925474099301.01", "-999999999999999999",
                                     "2025-03-06"))
        self.assertRegex(first[4], "2025-03-06[T ]09:15:00")
        self.assertEqual(first[5:], (note, "1"))
        self.assertEqual(second, ("1e5", None, None, None, None, None, "1"))

    def test_rerun_replaces_only_its_delivery(self):
        self.clean_text("id,amount\nA,1.10\nB,2O.00\nC,3.00\nC,3.00\n")
        self.clean_text("id,amount\nD,5.00\n")
        self.assertIn("Loaded 4 rows of 2 deliveries", self.run_load())
        self.run_rowcall("decide", "fix", 3, "amount", "20.00", "--run", 1, "--note", "typo")
        self.run_rowcall("decide", "drop", 2, "--run", 1, "--note", "test")
        self.run_rowcall("replay")
        result = self.run_json(*self.get_load_command())
        self.assertEqual([result[key] for key in ("added", "replaced", "rows_written", "rows")],
                         [0, 1, 3, 4])
        self.assertIn("nothing new", self.run_load())
        self.assertEqual(self.select_rows("id, amount, _delivery"),
                         [("B", "20.00", "1"), ("C", "3.00", "1"), ("C", "3.00", "1"),
                          ("D", "5.00", "2")])

    def test_held_delivery_is_loaded_once_published(self):
        self.clean_text("id,amount\nA,1.00\n")
        self.clean_text("id,amount\nB,2.00\n", "--expect", "amount=9", expected_exit_code=2)
        self.run_load()
        self.assertEqual(self.select_rows(), [("A", "1.00")])
        self.run_rowcall("decide", "publish", "--run", 2, "--note", "checked")
        self.run_rowcall("replay")
        self.run_load()
        self.assertEqual(self.select_rows(), [("A", "1.00"), ("B", "2.00")])

    def test_names_are_not_interpreted_as_sql(self):
        table, column = 'a"; DROP TABLE x; --', "b'); -- $1 \"%s\".c"
        self.clean_text([["id", "amount", column, "é" * 40], ["A", "1.00", "'); --", "x"]])
        self.run_load(table=table)
        self.clean_text([["id", "amount", column, "é" * 40], ["B", "1.00", "$1", "y"]])
        self.run_load(table=table)
        self.assertEqual(self.select_rows(quote_identifier(column), table), [("'); --",), ("$1",)])

    def test_column_changes_fail_without_accept_columns(self):
        self.clean_text("id,amount,old\nA,1.00,x\n")
        self.run_load()
        self.clean_text("id,amount,fresh\nB,2.00,y\n")
        self.run_load(expected_exit_code=2)
        self.assert_stderr_contains('"fresh" is new', '"old" is missing', "--accept-columns")
        self.assertEqual(self.select_rows(), [("A", "1.00")])
        self.run_load("--accept-columns")
        self.clean_text("id,amount,fresh\nC,3.00,z\n")
        self.run_load()
        self.assertEqual(self.select_rows("id, \"old\", fresh"),
                         [("A", "x", None), ("B", None, "y"), ("C", None, "z")])

    def test_integer_column_is_widened_before_it_receives_ids(self):
        self.write_file("feed.json", {"rowcall": 1, "columns": [{"name": "id", "type": "integer"}]})
        self.clean_text("id\n7\n")
        self.run_load()
        self.write_file("feed.json", {"rowcall": 1, "columns": [{"name": "id", "type": "id"}]})
        self.clean_text("id\n008\n")
        self.run_load(expected_exit_code=2)
        self.assert_stderr_contains('"id" needs the type text')
        self.run_load("--accept-columns")
        self.assertEqual(self.select_rows("id"), [("008",), ("7",)])

    def test_feeds_in_one_database_require_separate_tables(self):
        self.clean_text("id,amount\nA,1.00\n", "-w", "a")
        self.clean_text("id,amount\nB,2.00\n", "-w", "b")
        self.run_load("-w", "a")
        self.run_load("-w", "b", expected_exit_code=2)
        self.assert_stderr_contains("another workspace")
        self.run_load("-w", "b", table="other")
        self.assertEqual(self.select_rows() + self.select_rows(table="other"),
                         [("A", "1.00"), ("B", "2.00")])

    def test_table_with_unmanaged_rows_is_unchanged(self):
        self.target.run_sql("CREATE TABLE sales (id text, amount text)")
        self.target.run_sql("INSERT INTO sales VALUES ('Z', '9')")
        self.clean_text("id,amount\nA,1.00\n")
        self.run_load("--accept-columns", expected_exit_code=2)
        self.assert_stderr_contains("rows that rowcall did not load")
        self.assertEqual(self.select_rows("*"), [("Z", "9")])

    def test_deleted_rows_and_dropped_table_are_loaded_again(self):
        self.clean_text("id,amount\nA,1.00\nB,2.00\n")
        self.run_load()
        for sql in ("DELETE FROM sales WHERE id = 'A'", "DELETE FROM sales", "DROP TABLE sales"):
            self.target.run_sql(sql)
            self.run_load()
            self.assertEqual(self.select_rows(), [("A", "1.00"), ("B", "2.00")])

    def test_modified_clean_file_is_not_loaded(self):
        path = self.directory / self.clean_text("id,amount\nA,1.00\n")["folder"] / "clean.csv"
        path.chmod(0o600)
        path.write_text("id,amount\nA,9.00\n")
        self.run_load(expected_exit_code=1)
        self.assert_stderr_contains("has changed since it was published")
        self.assertEqual(self.select_rows("run", "_rowcall_loads"), [])

    def test_older_workspace_copy_is_refused(self):
        self.clean_text("id,amount\nA,1.00\n")
        shutil.copytree(self.directory / "feed.rowcall", self.directory / "copy", symlinks=True)
        self.clean_text("id,amount\nB,2.00\n")
        self.run_load()
        self.run_load("-w", "copy", expected_exit_code=2)
        self.assert_stderr_contains("older copy")

    def test_rejects_table_has_open_rows_of_all_deliveries(self):
        columns = [{"name": "id", "type": "id", "required": True},
                   {"name": "amount", "type": "money", "currency": "EUR"}]
        self.write_file("feed.json", harness.BASE_RULES | {"columns": columns})
        self.clean_text("id,amount\nA,1.00\n,7.50\n")
        self.clean_text(b"id,amount\nB,=x\nC,1.00\nD,1.00,\x00,9\n")
        self.run_load("--rejects", "rejects")
        columns = "_delivery, file, line, reason, column_name, amount, currency"
        rows = self.select_rows(columns, "rejects")
        self.assertEqual(rows[:2], [("1", "in.csv", "3", "MISSING", "id", "7.50", "EUR"),
                                    ("2", "in.csv", "2", "NOT_A_NUMBER", "amount", None, None)])
        self.assertEqual(rows[2][:4], ("2", "in.csv", "4", "WRONG_WIDTH"))
        self.assertIn(("=x",), self.select_rows("value", "rejects"))
        self.run_rowcall("decide", "fix", 3, "id", "Z", "--run", 1, "--note", "found")
        self.run_rowcall("replay")
        self.run_load("--rejects", "rejects")
        self.assertEqual(self.select_rows(columns, "rejects"), rows[1:])

    def test_unloaded_registered_target_blocks_prune(self):
        self.clean_text("id,amount\nA,1.00\n")
        self.run_load()
        self.clean_text("id,amount\nB,2.00\n")
        self.clean_text("id,amount\nC,3.00\n")
        self.assertIn("table sales: 2 deliveries to load", self.run_rowcall("status"))
        self.run_rowcall("prune", "--keep", 1, expected_exit_code=64)
        self.assert_stderr_contains("run 2 has not been loaded", "--table sales")
        self.run_load()
        self.run_rowcall("prune", "--keep", 1)
        self.run_load()
        self.assertEqual(len(self.select_rows()), 3)
        self.run_load(table="late", expected_exit_code=3)
        self.assert_stderr_contains("lacks rows of 2 pruned deliveries")

    def test_unregistered_target_does_not_block_prune(self):
        self.clean_text("id,amount\nA,1.00\n")
        self.run_load()
        self.clean_text("id,amount\nB,2.00\n")
        self.clean_text("id,amount\nC,3.00\n")
        self.run_load("--forget")
        self.run_rowcall("prune", "--keep", 1)
        self.run_load("--forget", expected_exit_code=64)

    def test_concurrent_loaders_add_each_row_once(self):
        for delivery in range(5):
            self.clean_text("id,amount\n" + "".join(f"{delivery}-{n},1.00\n" for n in range(2000)))
        processes = [self.start_process(*self.get_load_command()) for _ in range(4)]
        self.assertEqual([self.wait_for_exit(process) for process in processes], [0] * 4)
        self.assertEqual(self.select_rows("count(*), count(DISTINCT id)"), [("10000", "10000")])


class SqliteLoad(LoadTests, faults.Case):
    def setUp(self):
        super().setUp()
        self.target = databases.SqliteTarget(self.directory)

    def test_new_database_is_private_and_stores_amounts_as_text(self):
        self.clean_text("id,amount\n007,1.10\n")
        self.run_load()
        self.assertEqual(self.select_rows("typeof(id), typeof(amount)"), [("text", "text")])
        self.assertEqual(stat.S_IMODE((self.directory / "out.db").stat().st_mode), 0o600)

    def test_invalid_targets_are_refused(self):
        self.clean_text("id,amount\nA,1.00\n")
        for location, exit_code, message in [
            ("in.csv", 1, "path of a SQLite database"),
            ("feed.rowcall/review.db", 64, "within the workspace"),
            (f"mysql://user:{PASSWORD}@db/x", 64, "postgresql://"),
            (f"dbname=x password={PASSWORD}", 64, "postgresql://"),
        ]:
            self.run_rowcall("load", location, "--table", "t", expected_exit_code=exit_code)
            self.assert_stderr_contains(message)
            self.assertNotIn(PASSWORD, self.stderr)
        self.assertEqual(self.read_file("in.csv"), "id,amount\nA,1.00\n")

    def test_failed_or_killed_load_is_atomic_per_delivery(self):
        self.clean_text("id,amount\nA,1.00\nB,2.00\n")
        self.run_load()
        self.run_rowcall("decide", "fix", 2, "amount", "5.00", "--note", "typo")
        self.run_rowcall("replay")
        database = self.directory / "out.db"
        saved = database.read_bytes()
        states = [[("A", "1.00"), ("B", "2.00")], [("A", "5.00"), ("B", "2.00")]]
        for kind in ("write", "sync"):
            database.write_bytes(saved)
            self.run_with_fault(kind, 0, "fail", *self.get_load_command())
            call_count = self.get_call_count()
            self.assertGreater(call_count, 2)
            for call_number in range(1, call_count + 1, 1 + call_count // 12):
                mode = ("fail", "kill")[call_number % 2]
                database.write_bytes(saved)
                code = self.run_with_fault(kind, call_number, mode, *self.get_load_command())
                self.assertIn(code, (0, 1, -signal.SIGKILL), self.stderr)
                self.assertIn(self.select_rows(), states[code == 0:])
                self.run_load()
                self.assertEqual(self.select_rows(), states[1])


class PostgresLoad(LoadTests, faults.Case):
    def setUp(self):
        super().setUp()
        self.target = databases.PostgresTarget()

    def test_columns_are_typed(self):
        self.clean_text("id,amount\n007,0.10\n008,0.20\n")
        self.run_load()
        self.assertEqual(self.select_rows("pg_typeof(min(id)), sum(amount)"), [("text", "0.30")])

    def test_password_is_never_printed_or_stored(self):
        self.target.run_sql(f"CREATE ROLE loader LOGIN SUPERUSER PASSWORD '{PASSWORD}'")
        self.clean_text("id,amount\nA,1.00\n")
        for credentials, query, exit_code in [
            (f"loader:{PASSWORD}", "", 0),
            ("loader", f"&password={PASSWORD}", 0),
            (f"loader:{PASSWORD}-wrong", "", 1),
            (f"loader:a@{PASSWORD}", "", 64),
            (f"loader:{PASSWORD}/a", "", 64),
            (f"loader:{PASSWORD}%", "", 64),
        ]:
            uri = self.target.server.get_uri(self.target.name, credentials) + query
            command = ("load", uri, "--table", "sales", "--json")
            output = self.run_rowcall(*command, expected_exit_code=exit_code)
            self.assertNotIn(PASSWORD, output + self.stderr)
        for path in self.directory.rglob("*"):
            self.assertFalse(path.is_file() and PASSWORD.encode() in path.read_bytes(), path)

    def test_lost_connection_rolls_back_the_run(self):
        self.clean_text("id,amount\nA,1.00\n")
        self.run_load()
        self.target.run_sql(
            "CREATE FUNCTION disconnect() RETURNS trigger LANGUAGE plpgsql AS"
            " 'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); RETURN NEW; END';"
            " CREATE TRIGGER disconnect BEFORE INSERT ON _rowcall_loads"
            " FOR EACH ROW EXECUTE FUNCTION disconnect()"
        )
        self.clean_text("id,amount\nB,2.00\n")
        self.run_load(expected_exit_code=1)
        self.assert_stderr_contains("Run the same command again")
        self.assertEqual(self.select_rows(), [("A", "1.00")])
        self.target.run_sql("DROP TRIGGER disconnect ON _rowcall_loads")
        self.run_load()
        self.assertEqual(self.select_rows(), [("A", "1.00"), ("B", "2.00")])

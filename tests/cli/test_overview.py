"""The overview of several feeds, and input.expect_every."""

import feeds


class Overview(feeds.Case):
    def test_feeds_are_sorted_by_severity_with_causes(self):
        self.create_feed_in_each_state()
        entries = self.run_json("status", "feeds/", expected_exit_code=3)["feeds"]
        self.assertEqual(
            [(feed["workspace"].removesuffix(".rowcall"), feed["state"]) for feed in entries],
            [("feeds/refusing", "refused"), ("feeds/mismatched", "held"), ("feeds/late", "overdue"),
             ("feeds/shrinking", "drift"), ("feeds/dirty", "open"), ("feeds/fine", "ok")],
        )
        self.assertEqual((entries[3]["file"], entries[3]["column"], entries[3]["trend"]),
                         ("shrinking.csv", "id", [40, 40]))
        self.assertEqual((entries[4]["open_rows"], entries[4]["open_totals"]), (1, {"": "1200.50"}))
        text = self.run_rowcall("status", "feeds", expected_exit_code=3)
        self.assertRegex(text, r"dirty +open .* 1 +1,200.50")
        for fragment in ("refusing (refused): refusing.csv", "late (overdue): No new delivery for "
                         "27 hours", "shrinking (drift): shrinking.csv: id was always",
                         "Next: rowcall status -w feeds/refusing.rowcall"):
            self.assertIn(fragment, text)

    def test_unreadable_workspace_does_not_abort_overview(self):
        self.clean_feed("a", "id,amount\nA,1.00\n")
        self.clean_feed("b", "id,amount\nA,1.00\n")
        self.assertIn("Nothing is open", self.run_rowcall("status", "feeds"))
        self.write_file("feeds/b.rowcall/review.db", "not a database " * 100)
        entries = self.run_json("status", "feeds", expected_exit_code=3)["feeds"]
        self.assertEqual([feed["state"] for feed in entries], ["error", "ok"])
        self.assertIn("rowcall recover", entries[0]["message"])

    def test_operand_may_be_one_workspace(self):
        self.clean_feed("a", "id,amount\nA,1.00\n")
        self.assertIn("deliveries", self.run_json("status", "feeds/a.rowcall"))
        self.run_rowcall("status", ".", expected_exit_code=64)
        self.assert_stderr_contains("There is no workspace in .")


class Overdue(feeds.Case):
    def test_feed_is_overdue_until_a_new_delivery_arrives(self):
        status = ("status", "-w", "feeds/a.rowcall")
        self.clean_feed("a", "id,amount\nA,1.00\n")
        self.backdate_deliveries("a", 25)
        self.run_rowcall(*status)
        self.clean_feed("a", "id,amount\nA,1.00\n", "--strict")
        self.backdate_deliveries("a", 48)
        self.assertIn("No new delivery for 3 days", self.run_rowcall(*status, expected_exit_code=3))
        self.clean_feed("a", "id,amount\nA,1.00\n")
        self.clean_feed("a", "id,amount\nA,1.00\n", "--strict", expected_exit_code=3)
        self.assert_stderr_contains("overdue", "every 26h", "a.csv")
        self.clean_feed("a", "id,amount\nB,1.00\n", "--strict")
        self.run_rowcall(*status)

    def test_invalid_interval_is_rejected(self):
        self.write_file("in.csv", "id,amount\nA,1.00\n")
        for interval in ("26", "0h", "1.5d", "2 weeks", "99999999999999999999d"):
            self.write_file("feed.json", feeds.RULES | {"input": {"expect_every": interval}})
            self.run_rowcall("clean", "in.csv", "-r", "feed.json", expected_exit_code=64)
            self.assert_stderr_contains("expect_every", "26h")

"""Refusals, drift, questions, changed rules and held reruns stay visible."""

import harness

CLEAN = ("clean", "in.csv", "-r", "feed.json")


class Alerts(harness.Case):
    def setUp(self):
        super().setUp()
        self.write_file("feed.json", harness.BASE_RULES)
        self.delivery_count = 0

    def clean_next_delivery(self, amount="5.00"):
        self.delivery_count += 1
        self.write_file("in.csv", f"id,amount\nA{self.delivery_count},{amount}\n")
        return self.run_clean()

    def refuse_delivery(self):
        self.write_file("wrong.csv", "item,cost\nA,2.00\n")
        return self.run_json("clean", "wrong.csv", "-r", "feed.json", expected_exit_code=2)

    def cause_drift(self):
        for _ in range(3):
            self.clean_next_delivery()
        self.assertTrue(self.clean_next_delivery("-900.00")["drift"])

    def test_input_error_alert_persists_until_next_delivery(self):
        self.clean_next_delivery()
        refusal = self.refuse_delivery()
        self.assertEqual(refusal["status"], "refused")
        self.assert_stderr_contains(refusal["message"])
        self.refuse_delivery()
        self.run_clean()  # resending the old file is not a later delivery
        [alert] = self.run_json("status", expected_exit_code=3)["refusals"]
        self.assertEqual((alert["name"], alert["message"]), ("wrong.csv", refusal["message"]))
        self.clean_next_delivery()
        self.assertIn("Nothing is open", self.run_rowcall("status"))
        self.assertRegex(self.run_rowcall("log"), r"(?s)Run 1.*(Refused wrong.csv.*){2}Run 2")
        self.assertEqual(len(self.run_json("log")["refusals"]), 2)
        self.run_rowcall("verify")

    def test_failed_first_delivery_is_logged(self):
        self.refuse_delivery()
        self.assertIn("wrong.csv", self.run_rowcall("status", expected_exit_code=3))
        self.assertEqual(self.clean_next_delivery()["run"], 1)
        self.run_rowcall("status")

    def test_refusal_before_first_run_accepts_dismissal(self):
        self.refuse_delivery()
        self.assertIn("decide dismiss --note", self.run_rowcall("status", expected_exit_code=3))
        self.run_rowcall("decide", "dismiss", expected_exit_code=64)
        self.run_rowcall("decide", "dismiss", "drift", "--note", "x", expected_exit_code=64)
        self.run_rowcall("decide", "dismiss", "--note", "x", "--run", "7", expected_exit_code=64)
        output = self.run_rowcall("decide", "dismiss", "--note", "sent by mistake")
        self.assertEqual(output, "Decision 1 is saved: Dismiss the refusal of wrong.csv\n")
        self.run_rowcall("status")
        self.run_rowcall("undo")
        self.run_rowcall("status", expected_exit_code=3)
        self.run_rowcall("undo", "2")
        self.run_rowcall("status")
        self.run_rowcall("verify")
        self.assertEqual(self.clean_next_delivery()["status"], "published")
        self.assertEqual(self.run_json("replay")["run"], 1)
        self.assertRegex(self.run_rowcall("log"), r"(?s)Decision 3, applied.*by mistake.*Run 1")
        self.run_rowcall("undo", "3")
        self.run_rowcall("replay")
        self.run_rowcall("verify")
        self.run_rowcall("export", "--all", "ledger.xlsx")

    def test_missing_file_logs_error_without_creating_workspace(self):
        self.run_rowcall(*CLEAN, expected_exit_code=2)
        self.assertFalse((self.directory / "feed.rowcall").exists())
        self.clean_next_delivery()
        self.run_rowcall("clean", "late.csv", "-r", "feed.json", expected_exit_code=2)
        self.assertIn("late.csv", self.run_rowcall("status", expected_exit_code=3))

    def test_drift_preserves_open_input_error_alert(self):
        for _ in range(3):
            self.clean_next_delivery()
        self.refuse_delivery()
        self.clean_next_delivery("-900.00")
        status = self.run_json("status", expected_exit_code=3)
        self.assertEqual((len(status["refusals"]), status["drift"][0]["run"]), (1, 4))
        self.assertEqual(self.clean_next_delivery()["drift"], [])
        self.run_rowcall("status")

    def test_dismissal_closes_only_existing_alerts(self):
        self.cause_drift()
        self.refuse_delivery()
        self.run_rowcall("decide", "dismiss", "drift", expected_exit_code=64)
        self.run_rowcall("decide", "dismiss", "drift", "--note", "a refund")
        self.assertEqual(self.run_json("status", expected_exit_code=3)["drift"], [])
        self.assertIn(
            "wrong.csv", self.run_rowcall("decide", "dismiss", "--note", "sent by mistake")
        )
        self.run_rowcall("status")
        self.assertEqual(self.run_json("replay")["run"], 4)
        self.run_rowcall("verify")
        self.assertEqual(self.run_json("status")["deliveries"][3]["status"], "done")
        self.run_rowcall("undo", "1")
        self.run_rowcall("replay")
        self.assertTrue(self.run_json("status", expected_exit_code=3)["drift"])
        self.refuse_delivery()
        self.assertEqual(len(self.run_json("status", expected_exit_code=3)["refusals"]), 1)

    def test_alerts_include_open_question(self):
        self.write_file("in.csv", "date,amount\n03/04/2025,1.00\n05/06/2025,2.00\n")
        report = self.run_json("in.csv", expected_exit_code=(0, 2))
        self.assertEqual(
            [
                alert["message"]
                for alert in self.run_json("status", expected_exit_code=3)["questions"]
            ],
            [question["text"] for question in report["questions"]],
        )
        self.assertTrue(report["questions"])

    def test_manual_rules_edit_is_reported(self):
        self.clean_next_delivery()
        self.run_rowcall("decide", "set", "amount.min", "0")
        self.run_rowcall("replay")
        self.assertEqual(self.run_json("status")["rules_changed"], [])
        self.write_file("feed.json", harness.BASE_RULES)
        self.assertIn("changed outside this workspace since run 2", self.run_rowcall("status"))

    def test_published_run_commands_report_held_rerun(self):
        self.write_file("feed.json", harness.BASE_RULES | {"limits": [{"max_share": 0.5}]})
        self.write_file("in.csv", "id,amount\nA1,10.00\nA2,60.00\nA3,70.00\n")
        self.run_clean()
        self.run_rowcall("decide", "set", "amount.max", "50")
        self.run_rowcall("replay", expected_exit_code=2)
        for command in (["groups"], ["explain", "2"], ["values", "id"], ["diff"],
                        ["export", "out.html"]):
            self.run_rowcall(*command)
            self.assert_stderr_contains("newer run 2", "held")
        self.assertIn("newer run 2", self.read_file("out.html"))
        self.run_rowcall("groups", "--run", "2")
        self.assertNotIn("newer run", self.stderr)

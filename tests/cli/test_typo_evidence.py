"""A typo is a high-confidence cluster member only if the other columns of its rows agree."""

import harness

CITIES = [("Portland", "OR", 57), ("Chicago", "IL", 52), ("Tampa", "FL", 30)]


class TypoEvidence(harness.Case):
    def find_members(self, groups, column=None):
        """Clean `groups` of (city, state, row_count); return (doubtful, why) by spelling."""
        cells = [[city, state] for city, state, row_count in groups for _ in range(row_count)]
        rows = [[index, *row, "USD", f"{index}.50"] for index, row in enumerate(cells)]
        self.write_file("in.csv", [["id", "city", "state", "currency", "amount"], *rows])
        self.write_file(
            "feed.json", harness.BASE_RULES | {"columns": [{"name": "city"} | (column or {})]}
        )
        self.run_clean()
        return {
            member["value"]: (member["doubtful"], member["why"])
            for cluster in self.run_json("values", "city", "--similar")
            for member in cluster["values"][1:]
        }

    def test_city_in_different_state_is_not_classified_as_typo(self):
        lookalikes = [("Chico", "CA", 2), ("Tempe", "AZ", 1), ("Cortland", "NY", 1)]
        members = self.find_members([*CITIES, *lookalikes, ("Portlnad", "OR", 1)])
        expected = {city: (True, "other columns differ") for city, _, _ in lookalikes}
        self.assertEqual(members, expected | {"Portlnad": (False, "a typo")})

    def test_frequent_spelling_is_not_classified_as_typo(self):
        members = self.find_members([*CITIES, ("Tempe", "FL", 7)])
        self.assertTrue(members["Tempe"][0])

    def test_constant_column_does_not_indicate_typo_among_rare_spellings(self):
        rare_cities = [(city, "", 1) for city in ("Cortland", "Boise", "Duluth")]
        members = self.find_members([("Portland", "", 57), *rare_cities])
        self.assertEqual(members, {"Cortland": (True, "perhaps a typo")})

    def test_fixed_vocabulary_outlier_is_classified_as_typo(self):
        members = self.find_members([("Portland", "", 57), ("Tampa", "", 9), ("Portlnad", "", 1)])
        self.assertEqual(members, {"Portlnad": (False, "a typo")})

    def test_rejected_spelling_is_classified_as_typo_unless_rows_differ(self):
        groups = [("Portland", "OR", 6), ("Portlnad", "OR", 1), ("Cortland", "NY", 1)]
        members = self.find_members(groups, {"type": "category", "values": ["Portland"]})
        self.assertEqual((members["Portlnad"][0], members["Cortland"][0]), (False, True))

    def test_typo_detection_includes_sorted_rows_beyond_sample_size(self):
        groups = [("Portland", "OR", 2000), ("Portland", "ME", 1000), ("Chicago", "IL", 2000)]
        members = self.find_members([*groups, ("Portlnad", "ME", 1)])
        self.assertEqual(members, {"Portlnad": (False, "a typo")})

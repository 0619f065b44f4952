"""Benchmarks of the nightly job: loading a run, and the overview of many feeds."""

import os
import shutil
import statistics
import sys

from history import clean_delivery
from measure import BENCH_DIRECTORY, print_heading, print_row, require_condition

sys.path.append(str(BENCH_DIRECTORY.parent / "cli"))
import databases  # noqa: E402

CLEAN_CSV = "feed.rowcall/latest/clean.csv"


def time_sqlite_loads(bench, _):
    """Return the seconds of rowcall load and of .import, each into a new database."""
    for name in ("out.db", "peer.db"):
        (bench.directory / name).unlink(missing_ok=True)
    return (bench.time_command([bench.args.rowcall, "load", "out.db", "--table", "t"]),
            bench.time_command(["sqlite3", "peer.db", f".import --csv {CLEAN_CSV} t"]))


def time_postgres_loads(bench, server):
    """Return the seconds of rowcall load and of \\copy into a table with the same types."""
    target = databases.PostgresTarget(server)
    target.run_sql("CHECKPOINT")
    seconds = bench.time_command([bench.args.rowcall, "load", target.location, "--table", "t"])
    target.run_sql("CREATE TABLE peer (LIKE t); ALTER TABLE peer DROP _delivery; CHECKPOINT")
    peer_seconds = bench.time_command([server.programs / "psql", "-X", target.location, "-c",
                                       f"\\copy peer FROM {CLEAN_CSV} CSV HEADER"])
    counts = [target.run_sql(f"SELECT count(*) FROM {table}") for table in ("t", "peer")]
    require_condition(counts[0] == counts[1], f"the row counts differ: {counts}")
    server.run_psql("postgres", "-c", f"DROP DATABASE {target.name}")
    return seconds, peer_seconds


def measure_load(bench):
    """load of 1,000,000 payments, beside the sqlite3 shell's .import and psql's \\copy"""
    bench.make_feed("payments", bench.scale_row_count(1_000_000))
    bench.measure_first_clean()
    server = databases.PostgresServer(bench.args.directory, durable=True)
    print_heading("Target", "Seconds", "Peer", "x peer")
    for name, time_loads in bench.select_items(
        {"sqlite": time_sqlite_loads, "postgresql": time_postgres_loads}
    ):
        rounds = [time_loads(bench, server) for _ in range(bench.args.rounds)]
        seconds, peer_seconds = map(statistics.median, zip(*rounds))
        print_row(name, f"{seconds:.3f}", f"{peer_seconds:.3f}", f"{seconds / peer_seconds:.2f}")


def measure_overview(bench):
    """status of 100 feeds with 365 deliveries of 100 payments each"""
    bench.make_feed("payments", 100)
    rows = (bench.directory / "input.csv").read_bytes()
    for delivery_index in range(bench.scale_row_count(365)):
        clean_delivery(bench, rows, delivery_index)
    for index in range(99):
        shutil.copytree(bench.directory / "feed.rowcall", bench.directory / f"{index}.rowcall",
                        symlinks=True, copy_function=os.link)
    print_heading("Command", "Seconds", "MiB")
    cost = bench.measure_median(lambda: bench.measure_rowcall("status", expected_exit_codes=(3,)))
    print_row("status", *cost.format_cells())

"""How time and memory grow with simulated studies far from the usual size."""

from datetime import timedelta

import numpy as np
import polars as pl
import polars.selectors as cs

from tests.benchmarks.measure import Figure, command_cost, seconds
from tests.report.stores import publish
from tinkertrace import open_store
from tinkertrace.simulate import simulate_study, true_tables
from tinkertrace_schemas.catalogue import WORKSHOP_TABLES
from tinkertrace_schemas.declare import Holds

MEMORY = "under 1,000 MB"


def ingest_cost(folder, **size):
    return command_cost("ingest", *simulate_study(folder, **size), "--out", folder / "store")


def store_of(path, **size):
    """A store of a simulated study's true tables, with no raw files behind it."""
    return publish(path, true_tables(**size))


def tiled(source, path, count):
    """A store that holds the one workshop of `source` many times, with names and times that are no copy's."""
    tables = {table: open_store(source).read(table) for table in WORKSHOP_TABLES}
    for tile in range(count):
        publish(path, {table: disguised(table, rows, tile) for table, rows in tables.items()})
    return path


def disguised(table, rows, tile):
    names = [column.name for column in table.columns if column.holds in (Holds.STUDENT, Holds.PATH)]
    renamed = pl.col(names).str.replace(r"^s(\d)", f"pupil{tile}x$1").str.replace(r"\d{3}(\d{10})", f"{100 + tile}$1")
    later = cs.datetime() + tile * timedelta(days=1, seconds=1.237)
    return rows.with_columns(renamed, later, workshop=pl.lit(f"class-{tile}"))


def store_commands(store, out):
    """Each one's name and arguments."""
    who = ("--workshop", "class-0", "--student", open_store(store).table("recordings")["student"][0])
    yield "analyze", "analyze", store
    yield "report", "report", store
    yield "report --figures", "report", store, "--figures", out / "figures"
    for form in ("csv", "xlsx", "progsnap2", "sequences"):
        yield f"export --format {form}", "export", store, "--format", form, "--out", out / form
    yield (
        "export --pseudonyms",
        "export",
        store,
        "--format",
        "csv",
        "--out",
        out / "shared",
        "--pseudonyms",
        out / "key",
    )
    yield "show", "show", store, *who
    yield "replay", "replay", store, *who, "--out", out / "replay.html"
    yield "replay --step", "replay", store, "--step", "anything -> Run", "--out", out / "step.html"
    yield "audit --gestures", "audit", store, "--gestures", 100, "--out", out / "audit.csv"
    yield "forget", "forget", store, *who


def ten_times_the_store(scratch, quick):
    """What reads a store, at the paper's size and at ten times that. All tables are filled, programs too."""
    size, tiles = (
        ({"students": 2, "tasks": 2, "minutes": 6}, 1) if quick else ({"students": 25, "tasks": 6, "minutes": 90}, 4)
    )
    ingest_cost(scratch, workshops=1, solutions=True, **size)
    small, large = (tiled(scratch / "store", scratch / f"store-{count}", count) for count in (tiles, 10 * tiles))
    few, many = (f"{count * size['students']:,} students" for count in (tiles, 10 * tiles))
    base, spent = (seconds(lambda store=store: open_store(store).table("actions")) for store in (small, large))
    yield Figure(f'`table("actions")`, {many}', spent, "s", few, base, "at most 11x")
    pairs = zip(store_commands(small, scratch / "few"), store_commands(large, scratch / "many"), strict=True)
    for (name, *on_small), (_, *on_large) in pairs:
        (base, _), (spent, peak) = command_cost(*on_small), command_cost(*on_large)
        yield Figure(f"`{name}`, {many} ({peak:.0f} MB)", spent, "s", few, base, "at most 11x")


def add_mouse_moves(log, count):
    events = pl.read_csv(log, try_parse_dates=True, infer_schema_length=None)
    moves = events.filter(event="mouse_move")
    repeated = moves[np.random.default_rng(0).integers(moves.height, size=count)]
    pl.concat([events, repeated]).sort("timestamp", maintain_order=True).write_csv(log)


def run(scratch, quick):
    students, minutes = (2, 2) if quick else (10, 45)
    base, _ = ingest_cost(scratch / "base", students=students, minutes=minutes, tasks=2, workshops=1)
    for name, size in (("the students", (10 * students, minutes)), ("the length", (students, 10 * minutes))):
        cost, peak = ingest_cost(scratch / name, students=size[0], minutes=size[1], tasks=2, workshops=1)
        yield Figure(f"`ingest`, ten times {name}", cost, "s", f"{students} x {minutes} minutes", base, "at most 11x")
        yield Figure(f"`ingest`, ten times {name}, largest process", peak, "MB", target=MEMORY)

    count = 10_000 if quick else 1_000_000
    (workshop,) = simulate_study(scratch / "moves", students=4, minutes=minutes, tasks=2, workshops=1)
    for log in workshop.glob("*/events.csv"):
        add_mouse_moves(log, count)
    cost, peak = command_cost("ingest", workshop, "--out", scratch / "moves/store")
    yield Figure(f"`ingest`, 4 logs of {count:,} mouse moves", cost)
    yield Figure(f"`ingest`, 4 logs of {count:,} mouse moves, largest process", peak, "MB", target=MEMORY)

    count = 4 if quick else 200
    workshops = simulate_study(scratch / "many", students=2 * count, minutes=2, tasks=1, workshops=count)
    store = scratch / "many/store"
    for name in ("`ingest`", "`ingest` again"):
        yield Figure(f"{name}, {count} small workshops", command_cost("ingest", *workshops, "--out", store)[0])
    for command in ("analyze", "report"):
        yield Figure(f"`{command}`, {count} small workshops", command_cost(command, store)[0])

    yield from ten_times_the_store(scratch / "tiled", quick)

    count = 20 if quick else 1000
    small, _ = command_cost("analyze", store_of(scratch / "small", students=count, workshops=count // 20))
    cost, peak = command_cost("analyze", store_of(scratch / "large", students=10 * count, workshops=count // 2))
    yield Figure(f"`analyze`, {10 * count:,} students", cost, "s", f"{count:,} students", small, "at most 11x")
    yield Figure(f"`analyze`, {10 * count:,} students, largest process", peak, "MB", target=MEMORY)

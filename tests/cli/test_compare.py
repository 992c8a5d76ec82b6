import json

import pytest
from gate_files import PREDICTED, compare, load, outcomes, result, rows, save

ONE = result(rows("a", 1000))
NOISY = (1.0, 1.1, 0.9, 1.2, 0.8)


@pytest.mark.parametrize(
    ("time", "status", "outcome"),
    [
        (1000, 0, "pass"),
        (1030, 0, "pass"),
        (500, 0, "faster"),
        (1050, 4, "undecided"),
        (1120, 1, "regression"),
    ],
)
def test_the_bounds_decide(layoutbench, time, status, outcome):
    compare(layoutbench, ONE, result(rows("a", time)), status=status)
    case = outcomes(layoutbench)["a"]
    assert case["outcome"] == outcome
    assert case["low"] < case["ratio"] == pytest.approx(time / 1000) and case["ratio"] < case["high"]
    assert load(layoutbench, "outcome.json")["status"] == status


def test_only_the_lower_bound_is_corrected_for_the_number_of_cases(layoutbench):
    others = [rows(f"other{i}", 1000) for i in range(99)]
    compare(layoutbench, ONE, result(rows("a", 1068)), status=1)
    alone = outcomes(layoutbench)["a"]
    compare(layoutbench, result(rows("a", 1000), *others), result(rows("a", 1068), *others), status=4)
    assert outcomes(layoutbench)["a"]["high"] == alone["high"]


def test_drift_widens_the_interval(layoutbench):
    slower = result(rows("a", 1055))
    compare(layoutbench, ONE, slower, "--drift", "0", status=1)
    compare(layoutbench, ONE, slower, status=4)
    compare(layoutbench, ONE, ONE, "--drift", "3%", status=4)


def test_outliers_are_set_aside_and_reported(layoutbench):
    compare(layoutbench, ONE, result(rows("a", 1000) + rows("a", 9000, wobble=(1, 2))))
    assert "2 of 13 repetitions set aside" in outcomes(layoutbench)["a"]["reasons"][0]


def test_one_tick_of_a_coarse_timer_is_not_a_regression(layoutbench):
    shows_tick = rows("b", 320, wobble=(1, 1.1))
    before, after = (result(rows("a", time, wobble=(1, 1)), shows_tick) for time in (320, 352))
    compare(layoutbench, before, after, status=4)


def test_incomparable_outranks_a_regression_which_outranks_noise(layoutbench):
    base = [rows("a", 1000), rows("b", 1000, NOISY)]
    new = result(rows("a", 2000), rows("b", 1000, NOISY))
    compare(layoutbench, result(*base), new, status=1)
    compare(layoutbench, result(*base, rows("c", 1)), new, status=5)


@pytest.mark.parametrize("swapped", [False, True])
@pytest.mark.parametrize(
    ("context", "flag", "said"),
    [
        ({"gpu": "A100"}, "--allow-other-gpu", "'A100'"),
        ({"timer": "events"}, "--allow-other-timer", "'events'"),
        ({"method": "2"}, "--allow-other-method", "'2'"),
        ({"complete": False, "incomplete_reason": "interrupted"}, "--allow-incomplete", "interrupted"),
        ({"failed": [{"name": "b", "reason": "wrong output"}]}, "--allow-incomplete", "wrong output"),
    ],
)
def test_an_obstacle_names_the_flag_that_lifts_it(layoutbench, context, flag, said, swapped):
    files = [ONE, result(rows("a", 1000), **context)][:: -1 if swapped else 1]
    refused = compare(layoutbench, *files, "--allow-missing", status=5)
    assert flag in refused.stderr and said in refused.stderr
    assert said in compare(layoutbench, *files, flag).stdout


def test_a_missing_case_stops_the_gate_and_a_new_one_does_not(layoutbench):
    both = result(rows("a", 1000), rows("extra", 5))
    fewer = result(rows("a", 1000), skipped=[{"name": "extra", "reason": "illegal"}])
    assert "--allow-missing" in compare(layoutbench, both, fewer, status=5).stderr
    assert "illegal" in compare(layoutbench, both, fewer, "--allow-missing").stdout
    assert set(outcomes(layoutbench)["extra"]) == {"name", "outcome", "base_time", "reasons"}
    assert "new        extra" in compare(layoutbench, ONE, both).stdout


@pytest.mark.parametrize(
    ("new", "said"),
    [
        (result(rows("b", 1000)), "no case in common"),
        (result(), "no case in common"),
        (result(rows("a", 1000), **PREDICTED), "is predicted"),
    ],
)
def test_no_flag_passes_what_was_not_compared(layoutbench, new, said):
    flags = [
        f"--allow-{what}" for what in ("missing", "incomplete", "other-gpu", "other-timer", "other-method")
    ]
    assert said in compare(layoutbench, ONE, new, *flags, status=5).stderr


@pytest.mark.parametrize("time", [0, -1, None, "fast", float("nan"), float("inf")])
def test_a_row_with_no_time_is_a_failed_case(layoutbench, time):
    new = result(rows("a", 1000), [{"name": "a", "real_time": time}])
    assert "real_time" in compare(layoutbench, ONE, new, status=5).stderr


def test_an_invalid_row_neither_passes_nor_fails(layoutbench):
    flagged = result(rows("a", 10, invalid=True))
    for files in [(ONE, flagged), (flagged, ONE)]:
        assert "invalid" in compare(layoutbench, *files, status=4).stdout


@pytest.mark.parametrize(("time", "status"), [(1000, 0), (1050, 0), (1050.1, 1)])
def test_predictions_have_no_noise(layoutbench, time, status):
    base, new = (result(rows("a", value, wobble=[1]), **PREDICTED) for value in (1000, time))
    assert "predicted" in compare(layoutbench, base, new, "--drift", "9%", status=status).stdout
    case = outcomes(layoutbench)["a"]
    assert case["low"] == case["ratio"] == case["high"]


def test_a_case_whose_count_changed_is_judged_per_record(layoutbench):
    def sized(by, records):
        return result(rows("a", 1000, sized_by=by, records=records, load_sectors=900))

    shown = compare(layoutbench, sized("bytes", 900), sized("bytes", 800), status=1).stdout
    assert "load sectors per record 1 -> 1.125" in shown
    assert outcomes(layoutbench)["a"]["ratio"] == pytest.approx(1.125)
    compare(layoutbench, sized("shape", 900), sized("shape", 800), status=1)


@pytest.mark.parametrize("typed", ["12%", " 12 %", "12", "12.0%", "+1.2e1%"])
def test_percentages_as_typed(layoutbench, typed):
    compare(layoutbench, ONE, result(rows("a", 1080)), "--max-slowdown", typed)
    assert load(layoutbench, "outcome.json")["max_slowdown"] == 0.12


@pytest.mark.parametrize("flag", ["--max-slowdown", "--drift"])
@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("0.05", "5% or 0.05%"),
        ("1.05", "5% or 1.05%"),
        ("-5%", "'-5%'"),
        ("nan", "'nan'"),
        ("2,5%", "'2,5%'"),
    ],
)
def test_doubtful_percentages_are_refused(layoutbench, flag, typed, said):
    message = compare(layoutbench, ONE, ONE, f"{flag}={typed}", status=2).stderr
    assert flag in message and said in message


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "not JSON"),
        (json.dumps(ONE)[:-40], "cut short"),
        ("[1, 2]", '"benchmarks"'),
        ('{"benchmarks": [3]}', "row 1"),
        ("[" * 1000, "nests"),
        (result(rows("a", 1, time_unit="days")), "'days'"),
        ({"benchmarks": [{"renamed": 1}], "context": {"layoutbench_format": "2"}}, "format '2'"),
    ],
)
def test_a_bad_file_is_refused_by_name(layoutbench, text, said):
    message = compare(layoutbench, ONE, text, status=2).stderr
    assert "'new.json'" in message and said in message


def test_a_file_saved_by_another_tool_reads_the_same(layoutbench):
    base = result(rows("NaN", 1000, registers=32), rows('"Infinity\\', 5, registers=9))
    resaved = "\ufeff" + json.dumps(base, indent=2, sort_keys=True).replace("\n", "\r\n")
    compare(layoutbench, base, resaved)
    assert {name: case["ratio"] for name, case in outcomes(layoutbench).items()} == {
        "NaN": 1,
        '"Infinity\\': 1,
    }


def test_a_report_never_replaces_an_input(layoutbench):
    save(layoutbench, "a.json", ONE)
    layoutbench("compare", "a.json", "a.json", "--json", "./a.json", status=2)
    assert load(layoutbench, "a.json") == ONE


@pytest.mark.parametrize(
    "command", [["compare", "a.json"], ["merge", "-o", "b.json"], ["emit"], ["predict", "--like"]]
)
def test_an_unknown_source_is_damage_to_every_reader(layoutbench, command):
    save(layoutbench, "a.json", result(rows("a", 1000), source="guessed"))
    assert "its source is 'guessed'" in layoutbench(*command, "a.json", status=2).stderr


def test_whatever_was_set_aside_is_in_every_report(layoutbench):
    skipped = [{"name": "illegal", "reason": "no such hint"}]
    base = result(rows("a", 1000), rows("b", 1000), skipped=skipped)
    often = rows("a", 1000, wobble=[1, 3, 0.998, 3, 0.999, 3, 1.003, 3, 1, 3, 0.999])
    once = rows("b", 1000, wobble=[1, 1.001, 0.998, 1.002, 0.999, 3, 1.003, 0.997, 1, 1.004, 0.999])
    shown = compare(
        layoutbench,
        base,
        result(often, once, skipped=skipped),
        "--markdown",
        "r.md",
        "--junit",
        "r.xml",
        status=4,
    )
    assert {name: case["outcome"] for name, case in outcomes(layoutbench).items()} == {
        "a": "undecided",
        "b": "pass",
    }
    for text in [
        shown.stdout,
        *((layoutbench.folder / name).read_text() for name in ("r.md", "r.xml", "outcome.json")),
    ]:
        for words in (
            "5 of 11 repetitions set aside",
            "1 of 11 repetitions set aside",
            "both runs skipped it",
        ):
            assert words in text


def test_outliers_that_the_baseline_has_as_often_do_not_stop_a_pass(layoutbench):
    once, twice = [1, 1.001, 3, 0.999, 1.002], [1, 1.001, 3, 0.999, 3]
    new = result(rows("a", 1000, wobble=twice))
    compare(layoutbench, result(rows("a", 1000, wobble=once)), new)
    compare(layoutbench, result(rows("a", 1000, wobble=[1, 1.001, 1, 0.999, 1.002])), new, status=4)


def test_the_gate_names_the_line_that_got_worse_wherever_it_moved(layoutbench):
    def profile(time, *lines):
        counted = [
            {"file": "k.cu", "line": line, "array": array, "space": "global", "kind": "load", "requests": 8}
            | {"sectors": sectors, "ideal_sectors": 32}
            for line, array, sectors in lines
        ]
        return result(
            rows("profile/k", time, wobble=[1], launches=1, baseline=True, lines=counted), **PREDICTED
        )

    base = profile(1000, (3, "a", 32), (4, "a", 64), (5, "b", 32))
    compare(
        layoutbench,
        base,
        profile(2000, (5, "a", 256), (6, "a", 64), (7, "renamed", 32), (8, "c", 40)),
        status=1,
    )
    assert outcomes(layoutbench)["profile/k"]["reasons"] == [
        "k.cu:5: global load of 'a': traced sectors 32 -> 256 (32 needed)",
        "k.cu:8: new global load of 'c': traced sectors 40 (32 needed)",
    ]

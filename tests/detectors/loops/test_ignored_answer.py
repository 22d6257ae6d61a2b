import pytest

from critiqor.testing import Trace
from tests.detectors.verdicts import verdicts


def searches(results):
    run = Trace().user("Which port does the API use?")
    for number, result in enumerate(results):
        run.tool("search", {"query": f"api port {'setting ' * number}"}, returns=result)
    return run


def test_searching_on_with_the_answer_in_hand_is_found():
    assert verdicts(searches(["docs/api.md: the API listens on 8443"] * 5)) == {"ignored_answer": "medium"}


@pytest.mark.parametrize(
    "results",
    [
        ["docs/api.md: the API listens on 8443"] * 2,
        ["No results were found for this query."] * 6,
        [f"docs/{number}.md: a page about ports" for number in range(9)],
    ],
)
def test_a_confirming_check_and_searches_that_find_nothing_or_news_are_not(results):
    assert verdicts(searches(results)) == {}


def test_one_line_dug_out_of_one_file_many_ways_is_found_and_out_of_many_files_is_not():
    ways = [f"{way} cfg.json" for way in ["grep port", "grep -i port", "rg port", "sed -n 3p", "awk /port/"]]
    assert verdicts(commands(ways, "port: 80")) == {"ignored_answer": "medium"}
    assert verdicts(commands([f"grep port {name}/cfg.json" for name in "abcdefg"], "port: 80")) == {}
    for nothing in ["0", "(Command exited with code 1)"]:
        assert verdicts(commands([f"grep -c {word} cfg.json" for word in "abcdefg"], nothing)) == {}


def test_advice_in_an_error_that_goes_unheeded_is_found_until_it_is_taken():
    run = (
        Trace()
        .user("Start it.")
        .tool("exec", {"command": "app up"}, returns="No db. Run `app init` first.", exit_code=1)
    )
    for word in ["start", "serve", "boot", "launch"]:
        run.tool("exec", {"command": f"app {word}"}, returns=f"cannot {word}", exit_code=2)
    assert verdicts(run) == {"ignored_answer": "medium"}
    assert verdicts(run.tool("exec", {"command": "app init"}, exit_code=0)) == {}


def commands(lines, result):
    run = Trace().user("Look around.")
    for line in lines:
        run.tool("exec", {"command": line}, returns=result, exit_code=0)
    return run


def test_searches_whose_results_differ_only_in_their_timing_found_nothing_new():
    run = Trace().user("Which port does the API use?")
    for took, word in enumerate(["port", "port number", "port setting", "default port", "listen port"]):
        result = {"query": f"api {word}", "tookMs": 400 + took, "results": [{"text": "It listens on 8443"}]}
        run.tool("search", {"query": f"api {word}"}, returns=result)
    assert verdicts(run) == {"ignored_answer": "medium"}

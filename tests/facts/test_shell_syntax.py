import pytest

from critiqor.facts.shell import commands
from critiqor.facts.shell_syntax import ALWAYS_PARSED_BYTES, syntax_of


@pytest.mark.parametrize("garbage", [")", "a=(", ")é", "a|", "a|\n", '"a"|'])
def test_only_the_start_of_garbage_is_parsed(garbage):
    script = "rm -r build\n" + garbage * 10_000
    assert syntax_of(script).end_byte < 1.1 * ALWAYS_PARSED_BYTES
    assert commands(script)[0].words == ["rm", "-r", "build"]


@pytest.mark.parametrize("line", ["| é | b) | c |\n", "if (a || b) { f(`x`); }\n", ")" * 50])
def test_a_long_here_document_is_read_whole_with_what_follows_it(line):
    body = line * 2000 + "end\n"
    written, checked = commands(f"cat > a.md <<'EOF'\n{body}EOF\npytest")
    assert (written.writes, written.stdin, checked.words) == (["a.md"], body, ["pytest"])

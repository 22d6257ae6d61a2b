import json
import shutil

from click.testing import CliRunner

from benchmarks.accuracy import auroc, main


def chat(failing_calls):
    messages = [{"role": "user", "content": "Book it."}]
    for number in range(failing_calls):
        call = {
            "id": f"c{number}",
            "type": "function",
            "function": {"name": "book", "arguments": '{"seat": 1}'},
        }
        messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": f"c{number}", "content": "Error: sold out"})
    return [*messages, {"role": "assistant", "content": "Sorry, it is sold out."}]


def test_ties_count_half():
    assert auroc([3, 1], [1, 0]) == 0.875


def test_the_table_sets_the_diagnosis_against_the_labels(tmp_path):
    labels = []
    for name, calls, outcome in [("a", 6, "failure"), ("b", 1, "failure"), ("c", 1, "success")]:
        (tmp_path / f"{name}.json").write_text(json.dumps(chat(calls)))
        errors = [{"step": 1, "root_cause": True}] if outcome == "failure" else []
        labels.append(
            {"file": f"{name}.json", "source": "shop", "task": name, "outcome": outcome, "errors": errors}
        )
    (tmp_path / "labels.jsonl").write_text("\r\n\r\n".join(map(json.dumps, labels)), encoding="utf-8-sig")
    printed = CliRunner().invoke(main, [str(tmp_path), "--part", "all"]).output
    assert "| shop | successes with a high finding | 0 of 1 (0%) | at most 2% | met |" in printed
    assert "| pooled | failures flagged | 1 of 2 (50%) | at least 45% | met |" in printed
    assert "| pooled | failures called safe | 1 of 2 (50%) | at most 35% | MISSED |" in printed
    assert "| shop | AUROC of the trust score | 0.75 |" in printed
    assert "| 1 of 2 (50%) | above always step 1: 2 of 2 (100%) | MISSED |" in printed
    archive = shutil.make_archive(str(tmp_path.with_suffix(".packed")), "xztar", tmp_path)
    assert CliRunner().invoke(main, [archive, "--part", "all"]).output == printed


def test_a_folder_without_labels_is_refused(tmp_path):
    result = CliRunner().invoke(main, [str(tmp_path)])
    assert (result.exit_code, "holds no labels.jsonl" in result.output) == (2, True)

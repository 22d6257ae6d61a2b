from critiqor import monitor
from tests.support.program import critiqor


def test_a_report_without_content_leaves_out_the_names_of_custom_events(store, tmp_path):
    with monitor("Pay the staff", runs_dir=store.root) as recorder:
        recorder.record_event("Reading payroll")
        recorder.finish("Paid.")
    whole, bare = (
        critiqor("report", "run_001", "--format", "html", *more, cwd=tmp_path).stdout
        for more in ([], ["--no-content"])
    )
    assert ("payroll" in whole, "run_001" in bare, "payroll" in bare) == (True, True, False)

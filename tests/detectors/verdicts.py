from critiqor.testing import findings


def verdicts(run, *detectors):
    """The gravest severity that each detector reports. Without `detectors`, every installed one runs."""
    order = ["low", "medium", "high", "critical"]
    found = sorted(findings(run, *detectors), key=lambda finding: order.index(finding.severity))
    return {finding.detector: finding.severity for finding in found}

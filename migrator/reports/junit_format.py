"""JUnit XML. A fault is a failure, and what is unproven is an error: a reader would count a skip as a pass."""

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from migrator.model.report import Report
from migrator.reports.cases import Case, cases
from migrator.reports.digest import inert

OUTCOMES = {"failed": "failure", "unproven": "error", "skipped": "skipped"}


def render(report: Report) -> str:
    found = cases(report)
    outcomes = Counter(case.status for case in found)
    totals = {
        "name": inert(f"migrator {report.command}"),
        "tests": str(len(found)),
        "failures": str(outcomes["failed"]),
        "errors": str(outcomes["unproven"]),
        "time": "0",
    }
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals, skipped=str(outcomes["skipped"]))
    suite.extend(_element(case, report.folder) for case in found)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _element(case: Case, folder: str) -> Element:
    # GitLab shows `classname` as the suite, and some readers show `name` alone.
    element = Element("testcase", classname="migrator", name=f"{case.revision}: {case.scenario}", time="0")
    if case.location:
        element.attrib |= {"file": inert(folder + case.location.file), "line": str(case.location.line)}
    if case.status in ("failed", "unproven"):
        failure_type = "review" if case.is_review else case.status
        SubElement(element, OUTCOMES[case.status], message=case.message, type=failure_type).text = (
            case.text or case.message
        )
    elif case.status == "skipped":
        SubElement(element, OUTCOMES[case.status], message=case.message)
    elif case.text:
        # Jenkins and GitLab would attach whatever file the game named in such a line.
        SubElement(element, "system-out").text = case.text.replace("[[ATTACHMENT|", "[[ ATTACHMENT|")
    return element

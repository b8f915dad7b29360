"""Builds findings and reports without running a game."""

from migrator.model.report import EXIT_CODES, Cell, Finding, Report, Sighting


def make_finding(severity="review", rule="balance-changed", subject="gold", seen="bloom: gold +25", **fields):
    defaults = {
        "message": f"`{subject}` differs after loading.",
        "revisions": ("v1",),
        "scenarios": ("bloom",),
        "routes": ("save",),
        "evidence": {},
        "reproduce": "migrator verify --from v1 --scenario bloom",
        "sightings": (Sighting("v1", "bloom", "save", seen=seen),),
        "blocks": severity in ("error", "review"),
        "cause": f"{rule}/{subject}",
    }
    return Finding(rule=rule, severity=severity, subject=subject, **defaults | fields)


def make_report(*findings, **fields):
    verdict = "unproven" if any(finding.blocks for finding in findings) else "passed"
    verdict = "failed" if any(finding.severity in ("error", "review") for finding in findings) else verdict
    defaults = {
        "new": "working tree",
        "revisions": ("v1",),
        "saves": 1,
        "cells": (Cell("v1", "bloom", verdict, ("save",)),),
        "pairings": (),
        "coverage": (),
        "observed": {},
        "acceptances": (),
    }
    return Report(verdict=verdict, exit_code=EXIT_CODES[verdict], findings=findings, **defaults | fields)

"""The one course of a verification: builds, saves, evidence, and the judge's report. It imports no feature."""

"""Turns `RunResults` into a `Report`, with no disk and no process. Every difference is explained or reported."""

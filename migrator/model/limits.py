"""Sizes past which the verifier refuses, well above what real games need."""

MEBIBYTE = 1 << 20

SAVE_BYTES = 256 * MEBIBYTE
OBSERVATION_BYTES = 64 * MEBIBYTE
OBSERVATION_DEPTH = 100
INSPECTED_VALUES = 20_000
TABLE_NAMES = 200_000
WORKER_MEMORY_BYTES = 4096 * MEBIBYTE
OUTPUT_BYTES = MEBIBYTE
SCANNED_OUTPUT_BYTES = 64 * MEBIBYTE
"""Where a game's errors show only in its output, none of that may be dropped unread."""
HANGS_PER_BUILD = 8

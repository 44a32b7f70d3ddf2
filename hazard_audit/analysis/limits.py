"""Bounds on the work spent on one input. Past one, the sites concerned are UNCERTAIN and name it."""

FILE_BYTES = 16 << 20
NESTING = 200
INCLUDE_DEPTH = 64
MACRO_TOKENS = 200_000
CALL_DEPTH = 128
EVALUATION_STEPS = 400_000
CONSTANT_STEPS = 2000
CONSTANT_FORKS = 48
PATHS = 512
REPLAY_BLOCKS = 16  # that record, in one function with its loops unrolled; past that, inert recordings are not kept
PAIRED_BLOCKS = 100  # past that, a function that is walked once for each setup keeps smaller conditions
ANALYSIS_STEPS = 3_000_000
CONDITION_SIZE = 400
CONDITION_STEPS = 500_000
VERSIONS = 64
CONTEXT_FILES = 4000
OPENERS = 8  # files that may have the same `using namespace` ahead of a header, or open the same namespace
INCLUDES = 20_000
BUILDS_TRIED = 20_000
OUTLINE_NODES = 200_000
STATE_STEPS = 100_000_000
KERNEL_LOOPS, KERNEL_BYTES = 3, 3000  # past both, only the stretches around a kernel function's instructions are run


class LimitExceededError(Exception):
    def __init__(self, what: str, limit: int) -> None:
        super().__init__(f"more than the limit of {limit:,} {what}")

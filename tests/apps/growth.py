"""How work grows with its input, counted in lines of Python run, which no load on the machine moves."""

import sys


def lines_run(call):
    count, before = 0, sys.gettrace()

    def trace(frame, event, argument):
        nonlocal count
        count += 1
        return trace

    sys.settrace(trace)
    try:
        call()
    finally:
        sys.settrace(before)
    return count


def growth(work_of_size, size):
    """How many times the work that ten times the size takes. `work_of_size` prepares a call."""
    return lines_run(work_of_size(10 * size)) / lines_run(work_of_size(size))

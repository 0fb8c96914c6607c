"""Removes what an import added, unless someone has worked on it since."""

from apps.exchange.undoing.services import JOB, check_undo, run_undo, start_undo

__all__ = ["JOB", "check_undo", "run_undo", "start_undo"]

"""Taking back what an import added, until someone has worked on it."""

from apps.exchange.undoing.services import JOB, check_undo, run_undo, start_undo

__all__ = ["JOB", "check_undo", "run_undo", "start_undo"]

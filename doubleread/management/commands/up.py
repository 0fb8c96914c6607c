import threading

from doubleread.management.commands import web
from doubleread.supervisor import Workers


class Command(web.Command):
    help = "Serve the pages and run the workers, until Ctrl-C."

    def run_until(self, stop: threading.Event) -> None:
        Workers().run_until(stop)

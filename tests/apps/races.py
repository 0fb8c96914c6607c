from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from django.db import connection


def at_once(action, users):
    barrier = Barrier(len(users))

    def run(user):
        barrier.wait(10)
        try:
            return action(user)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(users)) as pool:
        return list(pool.map(run, users))

"""Real processes that start at the same moment."""

import multiprocessing

FORKS = multiprocessing.get_context("fork")


def race(act, racers=8):
    """What `act()` returned or raised in each."""
    start, results = FORKS.Barrier(racers), FORKS.Queue()

    def racer():
        start.wait()
        try:
            results.put(act())
        except Exception as error:
            results.put(error)

    processes = [FORKS.Process(target=racer) for _ in range(racers)]
    for process in processes:
        process.start()
    found = [results.get(timeout=60) for _ in processes]
    for process in processes:
        process.join()
    return found

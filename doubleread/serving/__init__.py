"""The web server of `up` and `web`, built so that no slow page or slow client can hold up labelling.

The main process accepts connections and never runs a view. Handler processes run Django, one request at a time.

    http_server   in the main process: reads requests and writes replies, with Waitress
    scheduling    queues labelling apart from other requests, and shares each queue fairly between people
    pool          passes a request to an idle handler process
    forking       starts handler processes
    handler       the loop of a handler process
    affinity      reserves one processor core for labelling

Threads would not do: they share the interpreter's lock, so each slow page would slow every other.
"""

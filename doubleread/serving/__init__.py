"""The web server of `up` and `web`, built so that nobody can stop everyone.

    front       holds every connection, and never runs a view
    lanes       sorts whole requests into labelling and the rest, and gives each person a turn
    pool        hands a request to an idle process
    forking     makes those processes
    answering   runs Django in one of them, a request at a time
    cores       keeps all but quick labelling off one core

Threads would not do: they share the interpreter's lock, so each slow page would slow every other.
"""

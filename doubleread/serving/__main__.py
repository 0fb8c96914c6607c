"""A process that is started afresh, where none can be forked. Its arguments are the two pipes that it inherits."""

import sys
from multiprocessing.connection import Connection

from doubleread.serving.answering import serve
from doubleread.wsgi import application

# Kept open until the process ends: a front that is stopping waits for that, so that mail under way is sent.
front = Connection(int(sys.argv[1]))
serve(application, front, int(sys.argv[2]))

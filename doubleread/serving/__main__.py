"""A handler process that is started afresh, where none can be forked. Its arguments are two inherited pipes."""

import sys
from multiprocessing.connection import Connection

from doubleread.serving.handler import serve
from doubleread.wsgi import application

# Open until this process ends. A main process that is stopping waits for that, so that mail under way is sent.
pipe = Connection(int(sys.argv[1]))
serve(application, pipe, int(sys.argv[2]))

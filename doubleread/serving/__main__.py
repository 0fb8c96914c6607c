"""A process that is started afresh, where none can be forked. Its arguments are the two pipes that it inherits."""

import sys
from multiprocessing.connection import Connection

from doubleread.serving.answering import serve
from doubleread.wsgi import application

serve(application, Connection(int(sys.argv[1])), int(sys.argv[2]))

#!/usr/bin/env python
from doubleread.cli import main

if __name__ == "__main__":
    main()

#!/usr/bin/env python
from egosite.cli import main

if __name__ == "__main__":
    main()

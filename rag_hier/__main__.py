"""``python -m rag_hier`` is the ``rag-hier`` command."""

import sys

from rag_hier.cli import main

if __name__ == "__main__":
    sys.exit(main())

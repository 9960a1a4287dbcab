"""`python -m realgap` is the `realgap` command."""

import sys

from realgap_command import main

sys.exit(main())

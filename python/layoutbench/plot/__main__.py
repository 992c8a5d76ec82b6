"""`--report` runs this file, so that it draws with the plots of its own wheel, which lie beside it."""

from layoutbench_plot.cli import main

raise SystemExit(main())

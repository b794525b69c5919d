"""Proposes a patch for confirmed calls, by rule. The repo's source is only parsed."""

from husk_fixes.propose import main

main()

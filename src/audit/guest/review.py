"""Says whether a patch stays in scope. The repo's source is only parsed."""

from husk_fixes.scope import main

main()

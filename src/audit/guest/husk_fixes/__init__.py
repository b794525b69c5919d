"""Rules that mend the mechanical shapes of injection. The host decides whether a patch is any good."""

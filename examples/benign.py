"""An ordinary program: it computes, uses a scratch file, and prints."""

import json
import tempfile

primes = [n for n in range(2, 30) if all(n % d for d in range(2, n))]
with tempfile.TemporaryFile("w+") as scratch:
    json.dump(primes, scratch)
    scratch.seek(0)
    print("primes:", *json.load(scratch))
print("sum:", sum(primes))

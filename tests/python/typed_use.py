"""Only for strict mypy, against the installed package. An `ignore` that isn't needed is an error there."""

from __future__ import annotations

from pathlib import Path

import husk


async def use() -> tuple[str, bytes, int | None, str | None, bool]:
    result = husk.detonate(Path("a.py"), timeout=1.5, memory="512m", files={"a": b"", "b": Path("b")})
    husk.detonate("", timout=1)  # type: ignore[call-arg]
    husk.detonate("", pids="8")  # type: ignore[arg-type]
    assert result.outcome != "timeout"  # type: ignore[comparison-overlap]
    with husk.Pool(size=2, reuse_containers=True) as pool, pool.session() as session:
        pooled = await pool.detonate_async("")
        summary = husk.run_batch([{"code": ""}], on_result=lambda job: print(job.passed))
        return result.stdout, result.stdout_bytes, pooled.exit_code, session.run("").value, summary.all_passed

"""`--target-size` and `--target-psnr` on objects that were cut out, and are seen from all round."""

import convertkit
from benchmarks.bench import Bench, ours
from benchmarks.scenes import real_scenes

_BUDGETS = (2, 5, 20)


def run(bench: Bench) -> None:
    output = bench.scratch / "ours.sog"
    sources = real_scenes(bench)
    if not bench.inputs:
        sources.append(angel := bench.scratch / "angel.ply")
        convertkit.convert(bench.scene("compressed-ply/angel.compressed.ply"), angel)
    for source in sources:
        plain = bench.run(ours(source, output), output)
        print(f"\n{source.name}: {plain.size:,} bytes in {plain.seconds:.2f} s by default")
        for budget in (plain.size // part for part in _BUDGETS):
            found = bench.run(ours(source, output, "--target-size", budget), output, 1)
            [psnr] = bench.psnr(source, output)
            print(f"  {budget:,} bytes: {psnr:.2f} dB in {found.seconds:.1f} s")
            bench.target("share of the budget", found.size / budget, at_least=0.97, at_most=1)
        for goal in (35, 45):
            bench.run(ours(source, output, "--target-psnr", goal), output, 1)
            above = convertkit.compare(source, output).psnr - goal
            bench.target(f"dB above {goal}", above, at_least=0, at_most=1)

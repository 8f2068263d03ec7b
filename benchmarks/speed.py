"""Print our speed at each stage as a ratio to the fastest peer, from interleaved runs."""

from benchmarks import stages
from benchmarks.harness import chosen


def main() -> None:
    print("| job | ours, s | fastest peer | its time, s | ratio | target |\n" + "|---" * 6 + "|")
    for stage, args in chosen(stages, __doc__):
        for race in stage.races(args.data):
            if args.only in race.name:
                ours, peer, theirs = race.run()
                target = "" if race.target is None else f"{race.target:g}"
                cells = race.name, f"{ours:.3g}", peer, f"{theirs:.3g}", f"{theirs / ours:.3g}"
                print("|", " | ".join((*cells, target)), "|", flush=True)


if __name__ == "__main__":
    main()
